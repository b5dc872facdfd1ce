"""The audit job: from a labelled database to the faults in its labels."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from facegrid.arrays import Array
from facegrid.audit.duplicates import SimilarPair, duplicates_among
from facegrid.audit.labels import LabelFindings
from facegrid.audit.page import write_audit_page
from facegrid.audit.results import Audit, AuditedLabels, name_findings
from facegrid.audit.tables import TABLES, summary_lines, write_tables
from facegrid.errors import InputError, ScanError
from facegrid.pipeline import subject_numbers
from facegrid.recognition.model import Model
from facegrid.report.earlier_files import keeping_earlier
from facegrid.scans.scan import Scan
from orchestrator.names import short_name
from orchestrator.printing import printable
from orchestrator.progress import Tracker
from orchestrator.runner import Runner
from orchestrator.scans.manifests import write_manifest
from orchestrator.scans.opening import ScanSelection, open_scans
from orchestrator.steps.result import JobResult
from orchestrator.steps.templates import StoredTemplates
from orchestrator.workflows.model_job import ModelJob, feature_keys
from storage.errors import LostError
from storage.store import Store
from tasks.audit import CheckLabels, ComparePoints
from tasks.sources import decode, fetch
from tasks.task import FatalTaskError
from workers.settings import Settings

MANIFEST = "corrected_manifest.csv"
_FILES = (MANIFEST, "report.html", "failures.csv", *(f"{table}.csv" for table in TABLES))
_PAIRS_A_TASK = 32
_AUDIT, _LABEL_FINDINGS = TypeAdapter(Audit), TypeAdapter(LabelFindings)


class AuditJob(ModelJob):
    """Checks a database's labels against its faces.

    Attributes:
        faces: whether the page shows pictures.
    """

    faces: bool = False

    def run(self, runner: Runner, job_id: str) -> JobResult:
        """Return the `audit`, whose rows are positions in `rows`, which has the catalogue's usable rows."""
        templates = self.templates(runner)
        rows, fields = self.find_neighbours(runner, templates)
        columns = self.scans.database.columns
        labels = AuditedLabels(*(columns[name][rows].tolist() for name in ("path", "subject", "split")))
        task = CheckLabels(**fields, subjects=subject_numbers(labels.subjects).tolist())
        runner.run("check labels", [task])
        found = runner.store.read(task.outputs()[0]).meta
        pairs = self._compare_points(runner, templates, rows, [SimilarPair(*pair) for pair in found["pairs"]])
        faults = _LABEL_FINDINGS.validate_python(found["labels"])
        audit = name_findings(labels, faults, duplicates_among(pairs), found["threshold"])
        data = {"about": self.about(job_id), "rows": rows.tolist(), "audit": _AUDIT.dump_python(audit)}
        return JobResult(data, task.outputs(), self.failures(templates))

    def write(self, store: Store, data: Any, folder: Path) -> None:
        """Write the tables, the corrected manifest and the page. Those of another audit are moved aside."""
        audit = _AUDIT.validate_python(data["audit"])
        rows = np.array(data["rows"])
        with keeping_earlier(folder, [folder / name for name in _FILES]):
            write_tables(audit, folder)
            self._write_manifest(audit, rows, folder / MANIFEST)
        facts = {"title": self.title, "audited": len(rows), "failed": len(self.scans) - len(rows), **data["about"]}
        write_audit_page(audit, facts, self._reader(store) if self.faces else None, folder / "report.html")

    def show(self, data: Any) -> None:
        """Print the number of each kind of finding, and the surest few."""
        for line in summary_lines(_AUDIT.validate_python(data["audit"]), len(data["rows"])):
            print(printable(line))

    def summary(self, data: Any) -> Any:
        """Return the rows of each table by its name, with the `threshold` and the number of `scans` audited."""
        audit = _AUDIT.validate_python(data["audit"])
        tables = {name: [row._asdict() for row in getattr(audit, name)] for name in TABLES}
        return {"scans": len(data["rows"]), "threshold": audit.threshold, **tables}

    def _compare_points(
        self, runner: Runner, templates: StoredTemplates, rows: Array, pairs: list[SimilarPair]
    ) -> list[SimilarPair]:
        """The pairs, with a residual for each whose templates leave doubt."""
        features = [key for block in templates.blocks for key in feature_keys(runner.store, block.key)]

        def task_for(some: list[SimilarPair]) -> ComparePoints:
            positions = [position for pair in some for position in pair[:2]]
            scans = list(self.scans.sources(rows[positions]))
            keys = [features[position] for position in positions]
            return ComparePoints(scans=scans, features=keys, options=self.scan_options)

        doubtful = [pair for pair in pairs if not pair.has_equal_template]
        starts = range(0, len(doubtful), _PAIRS_A_TASK)
        makers = [partial(task_for, doubtful[start : start + _PAIRS_A_TASK]) for start in starts]
        runner.run_made("compare points", makers)
        outputs = runner.store.read_each(make().outputs()[0] for make in makers)
        residuals = [residual for stored in outputs for residual in stored.meta]
        compared = [pair._replace(residual=residual) for pair, residual in zip(doubtful, residuals, strict=True)]
        return [pair for pair in pairs if pair.has_equal_template] + compared

    def _write_manifest(self, audit: Audit, rows: Array, file: Path) -> None:
        columns = {name: cells.astype(object) for name, cells in self.scans.database.columns.items() if name != "path"}
        columns["audit"] = np.full(len(self.scans), "", object)
        for position, name in audit.corrections.items():
            row = rows[position]
            columns["audit"][row] = f"was {columns['subject'][row]}"
            columns["subject"][row] = name
        kept = np.setdiff1d(np.arange(len(self.scans)), rows[audit.copies])
        labels = {name: cells[kept].tolist() for name, cells in columns.items()}
        write_manifest(file, self.scans.select(kept), self.scan_options, labels)

    def _reader(self, store: Store) -> Callable[[str], Scan | None]:
        rows = {path: row for row, path in enumerate(self.scans.database.columns["path"].tolist())}

        def read(path: str) -> Scan | None:
            (source,) = self.scans.sources(np.array([rows[path]]))
            try:
                return decode(source, bytes(fetch(source, store)), self.scan_options)
            except (ScanError, LostError, FatalTaskError):  # the results may be fetched long after the job
                return None

        return read


def audit_job(
    settings: Settings,
    store: Store,
    tracker: Tracker,
    *,
    selection: ScanSelection,
    model: Model,
    faces: bool,
    out: Path,
) -> AuditJob:
    """Return the job that audits the selected scans with this model. `out` is the folder for its files."""
    written = {(out / name).resolve() for name in _FILES}
    for given in filter(None, [selection.database, selection.labels, selection.landmarks]):
        if Path(given).resolve() in written:
            raise InputError(f"the audit would overwrite {given}; choose another --out")
    if (out / "report.html").exists() and not (out / "mislabelled.csv").exists():
        raise InputError(f"{out} holds another report, which the audit would overwrite; choose another --out")
    colour = model.method.fit.uses_colour
    scans, options = open_scans(
        selection, settings, store, needs_training=False, allows_leaks=True, needs_colour=colour, tracker=tracker
    )
    return AuditJob.of(model, store, f"audit of {short_name(selection.database)}", scans, options, faces=faces)
