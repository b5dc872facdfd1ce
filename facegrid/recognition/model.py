"""A trained method with its thresholds, and the file that holds it."""

import json
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from pydantic import ValidationError
from xxhash import xxh3_128

from facegrid.arrays import Array, Arrays
from facegrid.errors import InputError
from facegrid.files import replacing
from facegrid.methods.method import Method
from facegrid.methods.networks import networks_among
from facegrid.networks.onnx_file import Network
from facegrid.parameters import OWN_ARRAYS, SHIPPED_MODEL, load_parameters, parameter_file, save_parameters
from facegrid.pipeline import BLOCK_SIZE, concatenate, take
from facegrid.recognition.calibration import Calibration, Decision
from facegrid.recognition.templates import Template, Templates, describe_scan, listed
from facegrid.scans.options import ScanOptions

if TYPE_CHECKING:
    from facegrid.scans.scan import Scan

SHIPPED = "shipped"
FORMAT_VERSION = 1
SIMULATED = "This model and its threshold come from simulated scans. `facegrid train` checks both on your own."
_NETWORK = f"{OWN_ARRAYS}network."  # begins the name of the array that holds a network's file
_NOTHING_STATED = ScanOptions()

Comparable: TypeAlias = "Template | Scan | str | os.PathLike[str]"


@dataclass(frozen=True, eq=False)
class Model:
    """A trained method with its thresholds. `facegrid.train` makes one, and `Model.load` reads one.

    Attributes:
        record: JSON with the `id`, the method's `name` and settings, the versions of its `stages`, the counts of its
            `training`, whether that was `simulated`, and the digests of the scans that were `held_out`.
        arrays: what the matcher learnt.
        calibration: the scores of the people who were held out.
        trained_on: the digests of the training scans.
        networks: the ONNX networks that the method runs.
    """

    record: Mapping[str, Any]
    arrays: Arrays
    calibration: Calibration
    trained_on: Array
    networks: tuple[Network, ...] = ()
    _own_method: Method | None = field(default=None, repr=False)

    @classmethod
    def of(
        cls,
        name: str,
        method: Method,
        arrays: Arrays,
        calibration: Calibration,
        trained_on: Sequence[str] | Array,
        **facts: Any,
    ) -> Self:
        """Return a model of the method with these attributes, and an id that hashes them. `facts` go in its record."""
        record = {"format_version": FORMAT_VERSION, "name": name, "method": method.model_dump(mode="json")}
        record |= {"stages": _stage_versions(method), "simulated": False, "training": {}, **facts}
        arrays = {title: np.asarray(array) for title, array in arrays.items()}
        networks = tuple(stage.network for stage in networks_among(method.scan_stages))
        model = cls(record, arrays, calibration, np.sort(np.asarray(trained_on, "S32")), networks).using(method)
        checksum = xxh3_128()
        for title, array in sorted(model.to_arrays().items()):
            checksum.update(title.encode())
            checksum.update(array.ravel().view("u1").data)
        return replace(model, record={**record, "id": checksum.hexdigest()})

    @classmethod
    def load(cls, source: str | os.PathLike[str] = SHIPPED) -> Self:
        """Return the model in a file, or the shipped one for the word "shipped". Raises InputError for other files."""
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"a model is loaded from a path or from the word `shipped`, and not from {source!r}")
        path = parameter_file(SHIPPED_MODEL) if source == SHIPPED else Path(source)
        if not path.is_file():
            raise InputError(f"{path}: there is no such file. A model is a file from `facegrid train`, or `shipped`.")
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path} is not a model from `facegrid train`, or is cut short")
        return cls.from_arrays(load_parameters(path), str(path))

    @classmethod
    def from_arrays(cls, stored: Arrays, origin: str) -> Self:
        """Return the model that `to_arrays` gave these arrays. `origin` names their source in messages."""
        try:
            record = json.loads(stored[f"{OWN_ARRAYS}record"].tobytes())
            is_newer = record["format_version"] > FORMAT_VERSION
            if not is_newer:
                calibration = Calibration(*(stored[OWN_ARRAYS + each.name] for each in fields(Calibration)))
                trained_on = stored[f"{OWN_ARRAYS}trained_on"]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{origin} is not a model from `facegrid train`") from error
        if is_newer:
            raise InputError(f"{origin} was written by a newer facegrid. Upgrade this one.")
        arrays = {name: array for name, array in stored.items() if not name.startswith(OWN_ARRAYS)}
        files = [array.tobytes() for name, array in stored.items() if name.startswith(_NETWORK)]
        networks = [Network(data, f"the network in {origin}") for data in files]
        return cls(record, arrays, calibration, trained_on, tuple(networks))

    def using(self, method: Method) -> Self:
        """Return this model with the very Method object that trained it, if a script defines some of its stages.

        Such stages are otherwise found by their kinds, and a notebook may have defined those classes again.
        """
        return self if all(stage.is_installed for _, stage in method) else replace(self, _own_method=method)

    def to_arrays(self) -> dict[str, Array]:
        """Return the whole model as named arrays."""
        record = np.frombuffer(json.dumps(self.record, sort_keys=True).encode(), np.uint8)
        own = {"record": record, "trained_on": self.trained_on, **asdict(self.calibration)}
        networks = {_NETWORK + each.digest: np.frombuffer(each.data, np.uint8) for each in self.networks}
        return {**self.arrays, **{OWN_ARRAYS + name: array for name, array in own.items()}, **networks}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file. An earlier file is replaced whole or not at all."""
        with replacing(Path(path)) as unfinished:
            save_parameters(unfinished, self.to_arrays())

    @property
    def id(self) -> str:
        """32 hexadecimal digits that hash the whole model."""
        return str(self.record["id"])

    @property
    def name(self) -> str:
        """The name of the method."""
        return str(self.record["name"])

    @property
    def simulated(self) -> bool:
        """Whether the model was trained on scans that are not of real people."""
        return bool(self.record["simulated"])

    def __repr__(self) -> str:
        return f"{self.name} {self.id[:8]}"

    @cached_property
    def method(self) -> Method:
        """The method. Raises InputError unless this installation makes the templates that the model was trained for."""
        try:
            method = self._own_method or Method.model_validate(self.record["method"])
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(f"the model {self} cannot be used here: {cause}") from error
        for name, (_, *digests) in _stage_versions(method).items():
            version, *recorded_digests = self.record["stages"][name]
            if not getattr(method, name).is_compatible_with(version) or digests != recorded_digests:
                raise InputError(
                    f"the model {self} was made with another version of the stage `{name}` or of its parameters. "
                    "Use the facegrid and FACEGRID_PARAMETERS that made it, or train and enrol again."
                )
        return method

    @cached_property
    def thresholds(self) -> Calibration:
        """The thresholds for verdicts: those of `calibration`, but never lower than the method is known to need."""
        thresholds = self.calibration.for_matcher(self.method.match)
        if not thresholds.pairs:
            raise InputError(f"the model {self} gives scores but no verdicts, because it was trained with hold_out=0")
        return thresholds

    def template(self, scan: Comparable, options: ScanOptions = _NOTHING_STATED) -> Template:
        """Return the template of one scan. The arguments and errors are as for `templates`."""
        return self.templates([scan], options)[0]

    def templates(self, scans: Iterable[Comparable], options: ScanOptions = _NOTHING_STATED) -> Templates:
        """Make the templates of some scans.

        Args:
            scans: Scan objects, paths of scan files, or templates of this model, which are kept as they are.
            options: the unit, axes and camera of the files.

        Returns:
            A batch with a template for each scan, in order.

        Raises:
            ScanError: a scan cannot be read, or shows no face.
            InputError: a template comes from another model.
        """
        if isinstance(scans, Templates) and all(template.model == self.id for template in scans):
            return scans
        given, made = listed(scans), []
        for start in range(0, len(given), BLOCK_SIZE):
            made += self._block_of_templates(given, range(start, min(start + BLOCK_SIZE, len(given))), options)
        return Templates(made)

    def scores(self, queries: Iterable[Comparable], targets: Iterable[Comparable]) -> Array:
        """Score every query against every target. Each is a batch from `templates`, or whatever that takes.

        Returns:
            float32 scores of the shape (queries, targets). A higher score means more alike.
        """
        rows = self.templates(queries)
        columns = rows if targets is queries else self.templates(targets)
        if not (rows and columns):
            return np.empty((len(rows), len(columns)), np.float32)
        return np.asarray(self.method.match.score(rows.arrays, columns.arrays), np.float32)

    def compare(self, first: Comparable, second: Comparable, far: float | None = None) -> Decision:
        """Return the verdict on whether two scans show one person, at the false-match rate `far` (by default 1e-4)."""
        both = self.template(first), self.template(second)
        score = float(self.scores(both[:1], both[1:])[0, 0])
        return self.decide(score, far, notes=both[0].notes + both[1].notes)

    def decide(self, score: float, far: float | None = None, tries: int = 1, notes: tuple[str, ...] = ()) -> Decision:
        """Return the verdict of `Calibration.decide` on a score, with the given notes and the model's own."""
        return self.annotated(self.thresholds.decide(score, far, tries), notes)

    def annotated(self, decision: Decision, notes: tuple[str, ...]) -> Decision:
        """Return the decision with these notes before its own, and with the limits of this model after them."""
        caveats = [self.method.match.caveat, SIMULATED if self.simulated else ""]
        return replace(decision, notes=(*notes, *decision.notes, *filter(None, caveats)))

    def threshold(self, far: float) -> float:
        """Return the score above which two scans match, for the false-match rate `far`."""
        return self.thresholds.threshold(far)

    def false_match_rate(self, score: float) -> float:
        """Return the share of pairs of different people that reach this score."""
        return self.thresholds.false_match_rate(score)

    def summary(self) -> dict[str, Any]:
        """Return the model's `id` and `name`, and whether it is `simulated`."""
        return {"id": self.id, "name": self.name, "simulated": self.simulated}

    def _block_of_templates(self, scans: Sequence[Comparable], block: range, options: ScanOptions) -> list[Template]:
        templates, described = {}, {}
        for index in block:
            scan = scans[index]
            if not isinstance(scan, Template):
                described[index] = describe_scan(self.method, scan, options, index if len(scans) > 1 else None)
            elif scan.model == self.id:
                templates[index] = scan
            else:
                raise InputError(f"a template of the model {scan.model[:8]} cannot be compared by the model {self}")
        if described:
            batch = self.method.match.embed(concatenate([each.arrays for each in described.values()]), self.arrays)
            for row, (index, features) in enumerate(described.items()):
                templates[index] = replace(features, arrays=take(batch, slice(row, row + 1)), model=self.id)
        return [templates[index] for index in block]


def _stage_versions(method: Method) -> dict[str, list[Any]]:
    """What templates depend on besides the settings. The matcher's own parameters are used only in its training."""
    return {name: [stage.version, *([] if name == "match" else stage.parameter_digests())] for name, stage in method}
