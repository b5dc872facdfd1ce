"""What all settings share: fields that take one value or several, and errors in plain words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from facegrid.errors import InputError

Settings = TypeVar("Settings", bound=BaseModel)

ONE_OR_MANY = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value,))

_CAUSES = {
    "missing": "this setting is required",
    "extra_forbidden": "there is no such setting",
    "string_type": "it must be text",
    "int_type": "it must be a whole number",
    "int_parsing": "it must be a whole number",
    "int_from_float": "it must be a whole number",
    "float_type": "it must be a number",
    "float_parsing": "it must be a number",
    "bool_type": "it must be true or false",
    "bool_parsing": "it must be true or false",
    "list_type": "it must be a list",
    "tuple_type": "it must be a list",
    "dict_type": "it must be a table of settings",
    "model_type": "it is not of the right kind",
    "is_instance_of": "it is not of the right kind",
    "too_short": "it must not be empty",
    "string_too_short": "it must not be empty",
    "too_long": "it has too many values",
}


class _RaisesInputError(type(BaseModel)):  # type: ignore[misc]
    """A metaclass, because pydantic would also call an `__init__` for nested settings, whose path it would lose."""

    def __call__(cls, /, *values: Any, **fields: Any) -> Any:
        try:
            return super().__call__(*values, **fields)
        except ValidationError as error:
            raise _plain_error(error, f"{cls.__name__}.") from None


if TYPE_CHECKING:  # type checkers cannot follow a metaclass whose base is computed
    _Base = BaseModel
else:

    class _Base(BaseModel, metaclass=_RaisesInputError):
        pass


class FrozenSettings(_Base):
    """Settings that cannot be changed. Calling the class with a wrong or unknown setting raises InputError."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def validated(kind: type[Settings], fields: Mapping[str, Any], where: str = "") -> Settings:
    """Return the settings that the fields state.

    Args:
        kind: the class of the settings.
        fields: the values, by name.
        where: begins a message, before the name of the field. It is usually a file's name and ": ".

    Raises:
        InputError: a field is unknown, is missing or has a value that is not allowed.
    """
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise _plain_error(error, where) from error


def _plain_error(error: ValidationError, where: str) -> InputError:
    problem = error.errors()[0]
    # A step in brackets, or the name of a type, says which member of a union was tried.
    steps = [str(step) for step in problem["loc"] if "[" not in str(step) and step not in ("str", "bool")]
    cause = problem["msg"].removeprefix("Value error, ").replace("Input should be", "it must be")
    cause = _CAUSES.get(problem["type"], cause)
    if problem["type"] == "missing" and isinstance(problem["loc"][-1], int):
        steps, cause = steps[:-1], "it has too few values"
    subject = (where + ".".join(steps)).rstrip(".: ")
    return InputError(f"{subject}: {cause}".removeprefix(": "))
