"""A recognition method: one stage of each of the four kinds in `facegrid.methods.stages`."""

from importlib.metadata import entry_points
from typing import Annotated, Any, Self, TypeAlias

from pydantic import BeforeValidator, SerializeAsAny, model_validator

from facegrid.errors import InputError
from facegrid.fields import FrozenSettings, validated
from facegrid.methods import (  # noqa: F401  (importing them defines the built-in kinds)
    exports,
    finding,
    first_mosaic,
    interpose,
    local,
    mosaic,
    networks,
    resampling,
    subspace,
    vectors,
)
from facegrid.methods.stages import PLUGIN_GROUP, STAGE_CLASSES, Describer, Fitter, Matcher, Preprocessor, Stage

__all__ = ["AnyMatcher", "AnyStage", "Describer", "Fitter", "Matcher", "Method", "Preprocessor", "stage_class"]


def stage_class(kind: object) -> type[Stage]:
    """Return the class of that kind: a built-in one, one from a plug-in, or one that this process has defined.

    Raises:
        ValueError: there is no such class.
    """
    if str(kind) not in STAGE_CLASSES:
        for plugin in entry_points(group=PLUGIN_GROUP):
            plugin.load()
    if str(kind) not in STAGE_CLASSES:
        raise ValueError(f"no installed stage has the kind {kind!r}; there are {', '.join(sorted(STAGE_CLASSES))}")
    return STAGE_CLASSES[str(kind)]


def _stage_from_settings(value: Any) -> Any:
    return stage_class(value.get("kind")).model_validate(value) if isinstance(value, dict) else value


# Types for fields that hold a stage, and that are written to JSON and read back.
_BY_KIND = BeforeValidator(_stage_from_settings)
AnyStage: TypeAlias = Annotated[SerializeAsAny[Stage], _BY_KIND]
AnyMatcher: TypeAlias = Annotated[SerializeAsAny[Matcher], _BY_KIND]


class Method(FrozenSettings):
    """The stages that lead from a scan to a score.

    `Method.model_validate(method.model_dump(mode="json"))` gives the method back, wherever its stages are installed.

    Attributes:
        preprocess: finds the face in a scan.
        fit: brings the face into a form in which all faces correspond.
        describe: computes the features of the fitted face.
        match: learns from features, makes templates of them, and scores the templates.
    """

    preprocess: Annotated[SerializeAsAny[Preprocessor], _BY_KIND]
    fit: Annotated[SerializeAsAny[Fitter], _BY_KIND]
    describe: Annotated[SerializeAsAny[Describer], _BY_KIND]
    match: AnyMatcher

    @model_validator(mode="after")
    def _stages_agree(self) -> Self:
        _check_inputs(self.describe, self.fit, self.fit.makes())
        self.describe.check(self.fit)
        _check_inputs(self.match, self.describe, set(self.describe.names()))
        _check_train_is_used(type(self.match))
        return self

    @property
    def scan_stages(self) -> tuple[Stage, ...]:
        """The three stages that work on one scan at a time, in order."""
        return self.preprocess, self.fit, self.describe

    def parts(self) -> list[tuple[str, ...]]:
        """Return the names of the features in each part of the training. With no parts, nothing is trained."""
        return self.match.parts(self.describe.names())

    def replace(self, **stages: Stage) -> Self:
        """Return a method with other stages in the place of some, such as `method.replace(match=Lda())`."""
        for role, stage in stages.items():
            if isinstance(stage, type):
                raise InputError(f"{role}: give a stage and not its class, as in {role}={stage.__name__}()")
        return validated(type(self), {**dict(self), **stages})


def _check_inputs(stage: Describer | Matcher, earlier: Stage, made: set[str] | None) -> None:
    lacking = set() if made is None else stage.needs() - made
    if lacking:
        names = " and ".join(sorted(lacking))
        raise ValueError(f"the stage {stage.kind} needs {names}, which the stage {earlier.kind} does not make")


def _check_train_is_used(matcher: type[Matcher]) -> None:
    """A matcher that is trained in parts, as Mosaic and Lda are, would pass over a subclass's `train` in silence."""
    parent = next(cls for cls in matcher.__mro__ if "train_part" in vars(cls))
    if parent is not Matcher and matcher.train is not getattr(parent, "train", matcher.train):
        raise ValueError(
            f"{matcher.__name__}.train would never be called, because {parent.__name__} is trained in parts. "
            "Override train_part, train_merge or train_finish, or derive the class from facegrid.Matcher"
        )
