"""The training job: from scans to the file of a model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from facegrid.arrays import Array
from facegrid.errors import InputError
from facegrid.methods.presets import MethodLike
from facegrid.pipeline import subject_numbers
from facegrid.recognition.calibration import DEFAULT_FAR, Calibration
from facegrid.recognition.model import Model
from facegrid.recognition.training import HOLD_OUT, require_two_people, split_people, training_counts
from orchestrator.names import short_name
from orchestrator.printing import print_columns
from orchestrator.progress import Tracker
from orchestrator.runner import Runner
from orchestrator.scans.opening import ScanSelection, open_scans
from orchestrator.steps.pipeline import make_templates
from orchestrator.steps.result import JobResult, list_failures
from orchestrator.workflows.job import Job, Output
from orchestrator.workflows.sweeps import choose_methods
from storage.store import Store
from tasks.calibrate import Calibrate
from tasks.networks import load_networks
from workers.settings import Settings


class TrainJob(Job):
    """Trains one method, as `facegrid.train` does. It is not trained again on the people who were held out.

    Attributes:
        hold_out: the share of the people whose scores set the thresholds.
        simulated: whether the scans are not of real people.
    """

    output: ClassVar[Output] = "file"

    hold_out: float = HOLD_OUT
    simulated: bool = False

    def run(self, runner: Runner, job_id: str) -> JobResult:
        """Train the method and measure its thresholds. The result has the keys and facts that `write` needs."""
        ((name, method),) = self.methods.items()
        subjects = self.scans.database.columns["subject"]
        training, held = self.split()
        templates = make_templates(runner, self.scans, self.scan_options, self.methods, held, training=training)[name]
        trained_on = training[~np.isin(training, list(templates.model.failures))]
        usable_positions = [position for block in templates.blocks for position in block.rows]
        measured = held[usable_positions]

        calibration, calibration_keys = Calibration.unmeasured(), []
        if len(held):
            require_two_people("measuring the thresholds", subjects[measured], list(templates.failures.values()))
            numbers = subject_numbers(subjects[measured].tolist()).tolist()
            task = Calibrate(matcher=method.match, templates=[each.key for each in templates.blocks], subjects=numbers)
            runner.run("calibrate", [task])
            calibration_keys = task.outputs()
            calibration = Calibration(**runner.store.read(calibration_keys[0]).arrays)

        data = {
            "arrays": templates.model.keys,
            "calibration": next(iter(calibration_keys), None),
            "trained_on": self._digests(trained_on),
            "held_out": self._digests(measured),
            "training": training_counts(subjects[trained_on], subjects[measured], calibration),
            "thresholds": _threshold_rows(calibration.for_matcher(method.match)),
            "has_reference": method.match.reference_scores() is not None,
        }
        failures = list_failures(self.scans, {name: templates.failed_rows})
        return JobResult(data, [*templates.model.keys, *calibration_keys], failures)

    def split(self) -> tuple[Array, Array]:
        """Return the rows to train on and the rows to hold out. Raises InputError if there are too few people."""
        ((name, method),) = self.methods.items()
        return split_people(self.scans.database.columns["subject"], name, method, self.hold_out)

    def write(self, store: Store, data: Any, file: Path) -> None:
        """Write the model of a result's `data` to a file. Raises InputError if the file exists and is no model."""
        _check_replaceable(file)
        ((name, method),) = self.methods.items()
        arrays: dict[str, Array] = {}
        for piece in store.read_each(data["arrays"]):
            arrays |= piece.arrays
        calibration_key = data["calibration"]
        calibration = Calibration(**store.read(calibration_key).arrays) if calibration_key else Calibration.unmeasured()
        facts = {"training": data["training"], "simulated": self.simulated}
        if data.get("held_out"):  # the result of a job from release 0.2.0 does not list them
            facts["held_out"] = data["held_out"]
        networks = load_networks(store, method.scan_stages)  # noqa: F841  (kept until the model has them)
        Model.of(name, method, arrays, calibration, data["trained_on"], **facts).save(file)

    def show(self, data: Any) -> None:
        """Print the counts and the table of thresholds in a result's `data`."""
        if data["training"]["scans"]:
            print("Trained on {scans:,} scans of {subjects:,} people.".format(**data["training"]))
        if not data["training"]["held_out_scans"]:
            print("Nobody was held out, so no thresholds were measured.")
            return
        print(
            "Thresholds from {held_out_scans:,} scans of {held_out_subjects:,} people who were not trained on "
            "({impostor_pairs:,} pairs of different people):".format(**data["training"])
        )
        rows = [["false-match rate", "threshold", "true matches", ""]]
        for row in data["thresholds"]:
            true_matches = "" if row["verification_rate"] is None else f"{row['verification_rate']:.1%}"
            remark = "" if row["reliable"] else "rough: too few pairs"
            rows.append([f"{row['far']:.2g}", f"{row['threshold']:.4g}", true_matches, remark])
        print_columns(rows)
        if data.get("has_reference"):
            print("These are the shipped model's thresholds, raised wherever your people showed the need.")

    def summary(self, data: Any) -> Any:
        """Return what `--json` prints of a result's `data`."""
        (name,) = self.methods
        return {
            "name": name,
            "simulated": self.simulated,
            "training": data["training"],
            "thresholds": data["thresholds"],
        }

    def _digests(self, rows: Array) -> list[str]:
        """`facegrid forget` finds a person in a model by these."""
        return sorted({file.digest for file in self.scans.scan_files(rows)} - {""})


def training_job(
    settings: Settings,
    store: Store,
    tracker: Tracker,
    *,
    selection: ScanSelection,
    out: Path,
    method: MethodLike,
    changes: Mapping[str, Any],
    hold_out: float,
    simulated: bool,
) -> TrainJob:
    """Return the job that trains on the selection's training split, or on all its scans if it has none.

    `out` is the file that the model will replace, and `changes` are the method's changed settings. The other
    arguments are as for `facegrid.train`.
    """
    _check_replaceable(out)
    methods = choose_methods([method], changes)
    if len(methods) > 1:
        raise InputError("a model has one value for each setting. Find the best with `facegrid evaluate --set`.")
    ((name, chosen),) = methods.items()
    scans, options = open_scans(
        selection, settings, store, needs_training=False, needs_colour=chosen.fit.uses_colour, tracker=tracker
    )
    if len(scans.rows("train")):
        scans = scans.select(scans.rows("train"))
    split_people(scans.database.columns["subject"], name, chosen, hold_out)
    title = f"training of {name} on {short_name(selection.database)}"
    return TrainJob(
        title=title, scans=scans, methods=methods, scan_options=options, hold_out=hold_out, simulated=simulated
    )


def _check_replaceable(file: Path) -> None:
    """A model replaces a model that this release can open, and never any other file."""
    try:
        if file.exists():
            Model.load(file)
    except InputError:
        raise InputError(f"{file} is not a model, and would be overwritten; name another file with --out") from None


def _threshold_rows(calibration: Calibration) -> list[dict[str, Any]]:
    if not calibration.pairs:
        return []
    measurable = {10.0**-power for power in range(2, 8) if 10.0**-power >= calibration.least_far}
    return [
        {
            "far": far,
            "threshold": calibration.threshold(far),
            "verification_rate": calibration.verification_rate(far),
            "reliable": calibration.is_reliable(far),
        }
        for far in sorted(measurable | {DEFAULT_FAR}, reverse=True)
    ]
