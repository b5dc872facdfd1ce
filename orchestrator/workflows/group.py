"""The grouping job: from scans without labels to a manifest of people."""

import re
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from facegrid.databases.tables import decode_table, read_table_bytes
from facegrid.errors import InputError
from facegrid.pipeline import subject_numbers
from facegrid.recognition.model import Model
from facegrid.report.earlier_files import keeping_earlier
from orchestrator.names import short_name
from orchestrator.progress import Tracker
from orchestrator.runner import Runner
from orchestrator.scans.manifests import write_manifest
from orchestrator.scans.opening import ScanSelection
from orchestrator.steps.result import JobResult
from orchestrator.workflows.job import Output
from orchestrator.workflows.model_job import ModelJob, open_unlabelled
from storage.store import Store
from tasks.audit import GroupScans
from workers.settings import Settings

_DOUBTFUL = 0.9  # a confidence


class GroupJob(ModelJob):
    """Sorts scans into people. It uses no name and no label. A scan that failed is a person of its own."""

    output: ClassVar[Output] = "file"
    writes_faces: ClassVar[bool] = False

    def run(self, runner: Runner, job_id: str) -> JobResult:
        """Return each scan's `person` and `confidence`, and the counts that `show` prints."""
        templates = self.templates(runner)
        rows, fields = self.find_neighbours(runner, templates)
        task = GroupScans(**fields)
        runner.run("group", [task])
        found, about = runner.store.read(task.outputs()[0])
        people = -1 - np.arange(len(self.scans))  # each failed scan keeps a number of its own
        people[rows] = found["person"]
        confidence = np.zeros(len(self.scans))
        confidence[rows] = found["confidence"]
        sizes = np.bincount(found["person"])
        counts = {
            "scans": len(rows),
            "people": len(sizes),
            "alone": int(np.sum(sizes == 1)),
            "doubtful": int(np.sum(found["confidence"] < _DOUBTFUL)),
            "threshold": about["threshold"],
        }
        person = subject_numbers(people.tolist()).tolist()
        data = {"counts": counts, "person": person, "confidence": confidence.round(4).tolist()}
        return JobResult(data, task.outputs(), self.failures(templates))

    def write(self, store: Store, data: Any, file: Path) -> None:
        """Write the manifest. An earlier one that differs is moved aside, because a user may have corrected it."""
        _check_replaceable(file)
        digits = len(str(max(data["person"]) + 1))
        subjects = [f"person-{number + 1:0{digits}}" for number in data["person"]]
        labels = {"subject": subjects, "confidence": data["confidence"]}
        with keeping_earlier(file.parent, [file]):
            write_manifest(file, self.scans, self.scan_options, labels)

    def show(self, data: Any) -> None:
        """Print how many people were found."""
        counts = data["counts"]
        print("{scans:,} scans show {people:,} people. {alone:,} scan(s) fit nobody, and stay alone.".format(**counts))
        print(f"Scans were taken for one person above a mean score of {counts['threshold']:.3g}.")
        if counts["doubtful"]:
            print(f"{counts['doubtful']:,} scan(s) have a confidence below {_DOUBTFUL}. Look at those first.")

    def summary(self, data: Any) -> Any:
        """Return the counts."""
        return data["counts"]


def grouping_job(
    settings: Settings, store: Store, tracker: Tracker, *, selection: ScanSelection, model: Model, out: Path
) -> GroupJob:
    """Return the job that sorts the selected scans into people with this model, for the manifest `out`."""
    if out.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"--out names the manifest to write, which ends in .csv, .tsv or .xlsx, and {out} does not")
    _check_replaceable(out)
    scans, options = open_unlabelled(selection, model, settings, store, tracker)
    return GroupJob.of(model, store, f"grouping of {short_name(selection.database)}", scans, options)


def _check_replaceable(file: Path) -> None:
    """Only an earlier manifest of this job is replaced, and only if nobody has put names into it."""
    if not file.exists():
        return
    try:
        columns = decode_table(read_table_bytes(file), str(file)).columns
    except InputError:
        columns = {}
    is_ours = list(columns)[:3] == ["path", "subject", "confidence"]
    if not (is_ours and all(re.fullmatch(r"person-\d+", name) for name in columns["subject"])):
        raise InputError(f"{file} exists, and may hold your own labels; name another file with --out")
