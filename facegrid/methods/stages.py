"""The four kinds of stage that make a recognition method. Each is a frozen set of settings with its code."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import PrivateAttr, field_validator

from facegrid.arrays import Array, Arrays
from facegrid.errors import ScanError
from facegrid.fields import FrozenSettings
from facegrid.inspection.picture import Picture

if TYPE_CHECKING:
    from facegrid.landmarks.face import Face
    from facegrid.scans.scan import Scan

PLUGIN_GROUP = "facegrid.methods"
STAGE_CLASSES: dict[str, type["Stage"]] = {}  # by kind, for every class that has been defined


def _unused_kind(cls: type["Stage"], declared: object) -> str:
    """A class may take the kind of an earlier definition of itself, as when a notebook's cell runs again."""
    for kind in (declared, cls.__name__):
        if isinstance(kind, str) and _path(STAGE_CLASSES.get(kind, cls)) == _path(cls):
            return kind
    return _path(cls).replace("<locals>.", "")  # a kind may name a folder of results


def _path(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _package(module: str) -> str:
    return module.partition(".")[0]


def _is_built_in(cls: type) -> bool:
    return _package(cls.__module__) == "facegrid"


@cache
def _plugin_packages() -> set[str]:
    return {_package(plugin.module) for plugin in entry_points(group=PLUGIN_GROUP)}


class Stage(FrozenSettings):
    """One step of a method. The fields of a subclass are its settings. A wrong setting raises InputError.

    Attributes:
        kind: the name of the class in job files, in models and on workers. A subclass that sets no kind, or sets the
            kind of another class, gets its class name as its kind.
        version: raise it whenever the same settings and input give another output.
        compatible_from: the oldest version whose models and templates still work with this version.
    """

    kind: str
    version: ClassVar[int] = 1
    compatible_from: ClassVar[int | None] = None
    _job_token: str = PrivateAttr("")

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        kind = cls.model_fields["kind"].default
        if not _is_built_in(cls):
            kind = _unused_kind(cls, kind)
            cls.model_fields["kind"].default = kind
            cls.model_rebuild(force=True, raise_errors=False)
        if isinstance(kind, str):
            STAGE_CLASSES[kind] = cls

    @field_validator("kind")
    @classmethod
    def _own_kind(cls, kind: str) -> str:
        """Settings that were copied from a stage of another class must not bring its kind."""
        return str(cls.model_fields["kind"].default)

    @property
    def is_built_in(self) -> bool:
        """Whether the class is one of facegrid's own."""
        return _is_built_in(type(self))

    @property
    def is_installed(self) -> bool:
        """Whether other processes can load the class. They cannot if a script or a notebook defines it."""
        cls = type(self)
        return self.is_built_in or (_package(cls.__module__) in _plugin_packages() and "<" not in cls.__qualname__)

    def for_job(self, token: str) -> Self:
        """Return a copy whose stored results belong to the job with this token, unless the class is installed.

        The code of a script and the variables that it reads can change between two jobs, with no new `version`.
        """
        if self.is_installed:
            return self
        copy = self.model_copy()
        copy._job_token = token
        return copy

    def identity(self) -> list[object]:
        """Return JSON values that tell this class from any other of the same kind. A built-in class needs none."""
        if self.is_built_in:
            return []
        return [_path(type(self))] if self.is_installed else [_path(type(self)), id(type(self)), self._job_token]

    def fingerprint(self) -> str:
        """Return a text that covers everything on which the output depends, except the input."""
        facts = [self.version, self.model_dump(mode="json"), self.parameter_digests(), *self.identity()]
        return json.dumps(facts, sort_keys=True)

    def parameter_digests(self) -> list[str]:
        """Return the digests of the files of learnt parameters that the stage reads."""
        return []

    def is_compatible_with(self, version: int) -> bool:
        """Return whether the output of that version can be compared with the output of this one."""
        return (self.compatible_from or self.version) <= version <= self.version

    def pictures(self, given: Any, made: Any, /) -> list[Picture]:
        """Return the pictures that `facegrid inspect` shows of the stage, from its input and its output."""
        return []


class Preprocessor(Stage):
    """The first stage, which cleans a scan and finds the face in it."""

    @abstractmethod
    def __call__(self, scan: "Scan") -> "Face":
        """Return the face in the scan, or raise NoFaceError."""


class Fitter(Stage):
    """The second stage, which brings all faces into one form, so that their points correspond."""

    @property
    def uses_colour(self) -> bool:
        """Whether it reads `Face.colour`. Only then are the scans' colours read."""
        return False

    @abstractmethod
    def __call__(self, face: "Face") -> Arrays:
        """Return the fitted face as named arrays."""

    def makes(self) -> set[str] | None:
        """Return the names of those arrays, or None if they are not known in advance."""
        return None


def uses_colour(stages: Iterable[Stage]) -> bool:
    """Return whether one of the stages needs the scans' colour."""
    return any(isinstance(stage, Fitter) and stage.uses_colour for stage in stages)


class Describer(Stage):
    """The third stage, which computes the features of a fitted face.

    Attributes:
        batch_size: if it is above 1, jobs call `describe_batch` with up to so many scans.
    """

    batch_size: ClassVar[int] = 1

    @abstractmethod
    def __call__(self, fitted: Arrays) -> Arrays:
        """Return the features. Their names, shapes and types must be the same for every scan."""

    @abstractmethod
    def names(self) -> list[str]:
        """Return the names of the features."""

    def needs(self) -> set[str]:
        """Return the names of the fitted arrays that it reads. A method whose fitter lacks one is refused."""
        return set()

    def check(self, fitter: Fitter) -> None:
        """Raise ValueError if this stage cannot use what the fitter makes, for another reason than `needs` gives."""

    def describe_batch(self, batch: Sequence[Arrays]) -> Sequence[Arrays | ScanError]:
        """Return the features of each fitted face in the batch, or the error that says why it has none."""
        return [self(fitted) for fitted in batch]


class Matcher(Stage):
    """The last stage, which turns features into templates, and templates into scores.

    All features and templates here are batches: each array has one row for each scan.

    A matcher that learns something implements `train`. If the features are too large for one process, it implements
    `parts`, `train_part`, `train_merge` and `train_finish` instead, and sees one part of the features at a time.

    Attributes:
        caveat: a sentence that goes with every verdict.
    """

    caveat: ClassVar[str] = ""

    @abstractmethod
    def embed(self, features: Arrays, model: Arrays) -> Arrays:
        """Return the templates of a batch of features. They have a fixed size, and hold all that `score` needs.

        Args:
            features: what the describer made of each scan.
            model: what training returned. It is empty for a matcher that learns nothing.
        """

    @abstractmethod
    def score(self, queries: Arrays, targets: Arrays) -> Array:
        """Return float32 scores of the shape (queries, targets) for two batches of templates.

        A higher score means more alike. Swapping the two batches must give the transpose.
        """

    def train(self, features: Arrays, subjects: Array) -> Arrays:
        """Return the arrays that `embed` gets as its `model`.

        Args:
            features: of all training scans.
            subjects: (scans,) integers from 0, which are equal for the scans of one person.
        """
        return {}

    def needs(self) -> set[str]:
        """Return the names of the features that it reads. A method whose describer lacks one is refused."""
        return set()

    def parts(self, feature_names: Sequence[str]) -> list[tuple[str, ...]]:
        """Return the names of the features in each part of the training. With no parts, nothing is trained."""
        learns = type(self).train is not Matcher.train
        return [tuple(feature_names)] if learns else []

    def part_fingerprint(self) -> str:
        """Return a text that covers what `train_part` depends on. Matchers with equal texts share its results."""
        return self.fingerprint()

    def train_part(self, features: Arrays, subjects: Array) -> Arrays:
        """Return the statistics of one part of the features. `subjects` is as for `train`."""
        return self.train(features, subjects)

    def train_merge(self, statistics: Iterable[Arrays], subjects: Array) -> Arrays:
        """Return the model's arrays that depend on all parts. `statistics` can be read once, in the parts' order."""
        return {name: array for part in statistics for name, array in part.items()}

    def train_finish(self, features: Arrays, merged: Arrays) -> Arrays:
        """Return the model's further arrays for one part of the features, given the result of `train_merge`."""
        return {}

    def adapt(self, templates: Arrays, cohort: Arrays) -> Arrays:
        """Return the templates, changed so that whatever is ordinary in a gallery counts for less.

        Args:
            templates: the batch to change. By default it is returned as it is.
            cohort: one template for each of the gallery's people.
        """
        return templates

    def reference_scores(self) -> Arrays | None:
        """Return the fields of a `Calibration` below whose thresholds no model of this matcher may go, or None."""
        return None
