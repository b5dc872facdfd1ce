"""The main job: from scans to recognition rates."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from facegrid.arrays import Array
from facegrid.evaluation.settings import Scoring
from facegrid.report.published import Published
from orchestrator import evaluation_files
from orchestrator.runner import Runner
from orchestrator.steps.evaluation import plan_evaluation
from orchestrator.steps.pipeline import make_templates, require_usable
from orchestrator.steps.result import JobResult, list_failures
from orchestrator.steps.templates import StoredTemplates
from orchestrator.steps.training import StoredModel
from orchestrator.workflows.job import Job
from storage.keys import Key
from storage.store import Store

_HEADING = "# Written by facegrid."


class ReportJob(Job):
    """A job whose files are a report and metrics.json.

    Attributes:
        scoring: what to measure.
        published: a paper's figures, to show beside the results.
        job_file: the text of a job file that repeats the job. Jobs of 0.1.0 and 0.2.0 have none.
    """

    writes_faces: ClassVar[bool] = False

    scoring: Scoring = Scoring()
    published: Published | None = None
    job_file: str = ""

    def write(self, store: Store, data: Any, folder: Path) -> None:
        file = folder / "job.toml"
        if file.exists() and not file.read_bytes().startswith(_HEADING.encode()):  # the user's own
            file = folder / "job-as-run.toml"
        evaluation_files.write_results(store, data, folder, callers_files=("failures.csv", file.name))
        if self.job_file:
            heading = f"{_HEADING} To repeat this job: facegrid evaluate {file.name} --out FOLDER"
            file.write_text(f"{heading}\n{self.job_file}", encoding="utf-8")

    def show(self, data: Any) -> None:
        evaluation_files.show(data)

    def summary(self, data: Any) -> Any:
        return evaluation_files.summary(data)


class EvaluationJob(ReportJob):
    """Trains each method on the training split, and measures it on the test split.

    Attributes:
        models: by name, the key of the stored model of each method that is not to be trained.
        subjects_trained_on: for those methods, how many test subjects trained the model, or None if that is unknown.
        trained_elsewhere: the methods that may have been trained on the training people before the job.
    """

    models: dict[str, Key] = Field({})
    subjects_trained_on: dict[str, int | None] = Field({})
    trained_elsewhere: tuple[str, ...] = ()

    def run(self, runner: Runner, job_id: str) -> JobResult:
        scans, options, methods = self.scans, self.scan_options, self.methods
        training, test = scans.rows("train"), scans.rows("test")
        given = {name: StoredModel([key]) for name, key in self.models.items()}
        templates = make_templates(runner, scans, options, methods, test, training=training, models=given)
        require_usable(len(test), (each.failures.values() for each in templates.values()))
        models = {name: each.model for name, each in templates.items()}

        def training_templates() -> dict[str, StoredTemplates]:
            return make_templates(runner, scans, options, methods, training, models=models)

        def held_out_templates(trained_on: Array, rows: Array) -> dict[str, StoredTemplates]:
            return make_templates(
                runner, scans, options, methods, training[rows], training=training[trained_on], models=given
            )

        left_out = list_failures(scans, {name: model.failures for name, model in models.items()})
        about = self.about(job_id) | {
            "training_failures": [failure._asdict() for failure in left_out],
            "given_models": {name: self.subjects_trained_on.get(name) for name in given},
        }
        trains = any(method.parts() for name, method in methods.items() if name not in given)
        learns = trains or self.scoring.normalise or self.scoring.fuse
        result = plan_evaluation(
            runner,
            self.scoring,
            scans.database.select(test),
            templates,
            training=scans.database.select(training if learns else np.empty(0, int)),
            training_templates=training_templates,
            held_out_templates=held_out_templates,
            trained_elsewhere=self.trained_elsewhere,
            about=about,
        )
        if self.published:
            result.data["metrics"]["published"] = self.published.model_dump(mode="json")
        failures = list_failures(scans, {name: each.failed_rows for name, each in templates.items()})
        return result._replace(failures=failures)
