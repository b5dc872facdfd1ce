"""What a user can ask of an evaluation. These fields are top-level keys of a job file."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from facegrid.errors import InputError
from facegrid.fields import ONE_OR_MANY, FrozenSettings

STANDARD_FARS = (1e-06, 1e-05, 0.0001, 0.001, 0.01, 0.1)
DEFAULT_FAR = 0.001

Normalisation = Literal["z", "t", "s"]


def checked_fars(fars: Sequence[float]) -> Sequence[float]:
    """Return the false accept rates unchanged, or raise InputError if one is not between 0 and 1."""
    for far in fars:
        if not 0 < far < 1:
            raise InputError(f"a false accept rate is a fraction between 0 and 1, such as 0.001 for 0.1%, not {far:g}")
    return fars


class Condition(FrozenSettings):
    """A test of one column. A single value or a list of values stands for `one_of`.

    Attributes:
        one_of: the cell must equal one of these.
        none_of: the cell must equal none of these.
        min: the lowest value allowed, as a number or as text such as an ISO date.
        max: the highest value allowed.
    """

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


class CustomProtocol(FrozenSettings):
    """A user's protocol: conditions on the manifest's columns, or a BEE mask with its two signature sets.

    Attributes:
        name: the key of the protocol's results.
        queries: by column, the condition that a query must meet.
        targets: by column, the condition that a target must meet.
        same: the columns in which the two scans of a pair must agree.
        measure: what to measure on the pairs.
        mask: the path of a BEE mask, which is used instead of conditions.
        query_set: the path of the mask's query signature set, if it does not lie beside the mask.
        target_set: the same for the target signature set.
    """

    name: Annotated[str, Field(min_length=1)]
    queries: dict[str, Condition] = Field(default={})
    targets: dict[str, Condition] = Field(default={})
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


class Scoring(FrozenSettings):
    """What an evaluation measures.

    Attributes:
        protocols: names or custom protocols. With none, every protocol that the columns allow is run.
        by: the columns to break results down by.
        far: false accept rates to report, as fractions. The first is the headline.
        normalise: the score normalisations to evaluate beside each method.
        fuse: whether to evaluate the methods' fusion too, or the weight of each method in it.
        save_scores: whether to keep each method's whole score matrix.
        stored_masks: by protocol, the key of its mask in the store. It is filled in when a job is submitted.
    """

    protocols: Annotated[tuple[str | CustomProtocol, ...], ONE_OR_MANY] = ()
    by: Annotated[tuple[str, ...], ONE_OR_MANY] = ()
    far: Annotated[tuple[float, ...], ONE_OR_MANY, Field(min_length=1), AfterValidator(checked_fars)] = (DEFAULT_FAR,)
    normalise: Annotated[tuple[Normalisation, ...], ONE_OR_MANY] = ()
    fuse: bool | dict[str, Annotated[float, Field(gt=0)]] = False
    save_scores: bool = False
    stored_masks: dict[str, str] = Field(default={})
