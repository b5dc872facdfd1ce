"""What a user can ask of an evaluation. These fields are top-level keys of a job file."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from facegrid.errors import InputError
from facegrid.fields import ONE_OR_MANY

STANDARD_FARS = (1e-06, 1e-05, 0.0001, 0.001, 0.01, 0.1)
DEFAULT_FAR = 0.001

Normalisation = Literal["z", "t", "s"]


def checked_fars(fars: Sequence[float]) -> Sequence[float]:
    for far in fars:
        if not 0 < far < 1:
            raise InputError(f"a false accept rate is a fraction between 0 and 1, such as 0.001 for 0.1%, not {far:g}")
    return fars


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Condition(_Settings):
    """A test of one column. Bounds are inclusive, and are numbers or text such as ISO dates."""

    one_of: Annotated[tuple[float | str, ...], ONE_OR_MANY] = ()
    none_of: Annotated[tuple[float | str, ...], ONE_OR_MANY] = ()
    min: float | str | None = None
    max: float | str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_values(cls, value: Any) -> Any:
        def plain(item: Any) -> Any:  # TOML has dates of its own
            if isinstance(item, list | tuple):
                return [plain(each) for each in item]
            return item.isoformat() if hasattr(item, "isoformat") else item

        fields = value if isinstance(value, dict) else {"one_of": value}
        return {name: plain(item) for name, item in fields.items()}


class CustomProtocol(_Settings):
    """A user's protocol: conditions on the manifest's columns, or a BEE mask with its two signature sets."""

    name: Annotated[str, Field(min_length=1)]
    queries: dict[str, Condition] = {}
    targets: dict[str, Condition] = {}
    same: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    measure: Literal["verification", "identification", "both"] = "verification"
    mask: str | None = None
    query_set: str | None = None
    target_set: str | None = None

    @model_validator(mode="after")
    def _one_definition(self) -> Self:
        if self.mask and (self.queries or self.targets or self.same):
            raise ValueError("a protocol has either a mask or queries, targets and same")
        return self


class Scoring(_Settings):
    """With no `protocols`, every one that the columns allow is run. The first `far` is the headline."""

    protocols: Annotated[tuple[str | CustomProtocol, ...], ONE_OR_MANY] = ()
    by: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    far: Annotated[tuple[float, ...], ONE_OR_MANY, Field(min_length=1), AfterValidator(checked_fars)] = (DEFAULT_FAR,)
    normalise: Annotated[tuple[Normalisation, ...], ONE_OR_MANY] = ()
    fuse: bool | dict[str, Annotated[float, Field(gt=0)]] = False
    save_scores: bool = False
    stored_masks: dict[str, str] = {}  # protocol -> key; filled in when a job is submitted
