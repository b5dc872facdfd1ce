"""Everything that a report shows, as the two JSON files beside it hold it."""

import json
import platform
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from facegrid.databases.database import Database
from facegrid.databases.text_columns import TextColumns
from facegrid.errors import InputError
from facegrid.evaluation.comparison import compare
from facegrid.evaluation.conditions import condition_summaries
from facegrid.evaluation.verification import Result
from facegrid.report.earlier_files import move_other_report_aside

Json = dict[str, Any]

FORMAT_VERSION = 1
UNKNOWN = "unknown"
_LIBRARIES = ("facegrid", "numpy", "scipy", "numba", "opencv-python-headless")
_OTHER_DATA = "The jobs ran on different data. Only results from the same trials are tested against each other."


@dataclass(frozen=True)
class Findings:
    """A finished job's results.

    Attributes:
        metrics: the content of metrics.json, which is the same whenever the job is repeated.
        details: the content of details.json: curves, resamples, lists of scans, times and settings.
    """

    metrics: Json
    details: Json

    @classmethod
    def gather(
        cls,
        results: Mapping[str, Mapping[str, Result]],
        *,
        skipped: Mapping[str, str] | None = None,
        data: Json | None = None,
        problems: Mapping[str, Json] | None = None,
        job: Json | None = None,
    ) -> Self:
        """Put the results of one test set together, and test the methods against each other.

        Args:
            results: by method and protocol, each with its details.
            skipped: by protocol, why it was not run.
            data: what `describe_data` returned.
            problems: by method, what `scan_problems` returned.
            job: the job's name, settings, notes, times and "training_failures".

        Returns:
            The findings.
        """
        figures: Json = {method: {} for method in results}
        curves: Json = {method: {} for method in results}
        for method, by_protocol in results.items():
            for protocol, result in by_protocol.items():
                figures[method][protocol] = {name: value for name, value in result.items() if name != "details"}
                curves[method][protocol] = result["details"]
        comparisons = {protocol: compare(by_method) for protocol, by_method in regroup(results).items()}
        conditions = {method: condition_summaries(by_protocol) for method, by_protocol in results.items()}
        job, problems = job or {}, problems or {}
        metrics = {
            "format_version": FORMAT_VERSION,
            "methods": figures,
            "comparisons": {protocol: tests for protocol, tests in comparisons.items() if tests},
            "conditions": {method: summaries for method, summaries in conditions.items() if summaries},
            "skipped_protocols": dict(skipped or {}),
            "failures": {method: each["counts"] for method, each in problems.items()},
            "failed_training_scans": len({failure["path"] for failure in job.get("training_failures", ())}),
            "data": data or {},
        }
        return cls(metrics, _details(curves, problems, {"versions": _versions(), **job}))

    @classmethod
    def of_folds(cls, metrics: Json, job: Json) -> Self:
        """Return the findings of a job over folds, from its metrics and its name, settings, notes and times."""
        versions = {"facegrid": job["version"]} if "version" in job else {}
        return cls(metrics, _details({}, {}, {"versions": versions, **job}))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Return the findings in an output folder, or raise InputError if it has none."""
        metrics = _read_json(folder / "metrics.json")
        if "folds" in metrics and not (folder / "details.json").exists():  # as facegrid 0.2.0 and earlier left it
            return cls.of_folds(metrics, {})
        return cls(metrics, _read_json(folder / "details.json"))

    def write(self, folder: Path) -> None:
        """Write metrics.json and details.json. If the folder holds a report of other results, move that aside."""
        folder.mkdir(parents=True, exist_ok=True)
        move_other_report_aside(folder, self.metrics)
        (folder / "metrics.json").write_text(json.dumps(self.metrics, indent=1) + "\n")
        (folder / "details.json").write_text(json.dumps(self.details, separators=(",", ":")) + "\n")

    def results(self) -> dict[str, dict[str, Result]]:
        """Return the results by method and protocol, each with its details. A job over folds has none."""
        results = {}
        for method, details in self.details["methods"].items():
            figures = self.metrics["methods"][method]
            results[method] = {protocol: figures[protocol] | {"details": details[protocol]} for protocol in figures}
        return results

    @classmethod
    def join(cls, jobs: Mapping[str, "Findings"]) -> Self:
        """Set several jobs side by side.

        Args:
            jobs: the findings by each job's title. A method that is in several jobs gets the title before its name.

        Returns:
            The findings of all the methods, with paired tests wherever their trials are the same.

        Raises:
            InputError: if a job is over folds.
        """
        if folded := [title for title, job in jobs.items() if "folds" in job.metrics]:
            raise InputError(f"{folded[0]} is a job over folds, which cannot be compared with other jobs.")
        uses = Counter(method for job in jobs.values() for method in job.metrics["methods"])
        results, problems, settings = {}, {}, {}
        for title, job in jobs.items():
            settings[title] = {**job.details["job"], "data": job.metrics["data"]}
            for method, by_protocol in job.results().items():
                name = f"{title}: {method}" if uses[method] > 1 else method
                results[name] = by_protocol
                if method in job.details["problems"]:
                    problems[name] = job.details["problems"][method]
        first, *others = (job.metrics["data"] for job in jobs.values())
        same_data = all(other.get("digest", other) == first.get("digest", first) for other in others)
        notes = [] if same_data else [_OTHER_DATA]
        data = first if all(other == first for other in others) else None  # one may have trained, and another not
        for title, job in jobs.items() if data is None else ():
            if shared := job.metrics["data"].get("subjects_in_both"):
                notes.append(f"In {title}, the number of test subjects who were also trained on is {shared}.")
        for title, job in jobs.items():
            if failed := job.metrics.get("failed_training_scans"):
                notes.append(f"In {title}, {failed:,} training scan(s) failed. Its failures.csv gives the causes.")
        return cls.gather(results, data=data, problems=problems, job={"notes": notes, "settings": settings})


def _details(curves: Json, problems: Mapping[str, Json], job: Json) -> Json:
    return {"format_version": FORMAT_VERSION, "methods": curves, "problems": dict(problems), "job": job}


def _read_json(path: Path) -> Json:
    try:
        content: Json = json.loads(path.read_bytes())
        is_newer = content["format_version"] > FORMAT_VERSION
    except OSError:
        raise InputError(f"{path.parent} is not the output of an evaluation: it has no {path.name}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or was not written by facegrid.") from None
    if is_newer:
        raise InputError(f"{path} was written by a newer facegrid. Upgrade this one.")
    return content


def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{library: version(library) for library in _LIBRARIES}}


def refuse_job_folder(folder: Path) -> None:
    """Raise InputError if the folder holds the output of a job that read scans."""
    if (folder / "failures.csv").exists():
        raise InputError(f"{folder} holds a job's results, which would be overwritten. Choose another --out.")


def regroup(results: Mapping[str, Mapping[str, Result]]) -> dict[str, dict[str, Result]]:
    """Turn results by method and protocol into results by protocol and method."""
    by_protocol: dict[str, dict[str, Result]] = {}
    for method, each in results.items():
        for protocol, result in each.items():
            by_protocol.setdefault(protocol, {})[method] = result
    return by_protocol


def describe_data(
    test: Database,
    training: Database,
    digest: str,
    methods: Iterable[str] = (),
    given_models: Mapping[str, int | None] | None = None,
) -> Json:
    """Count a job's scans and subjects.

    Args:
        test: the test scans.
        training: the scans that the job learnt from.
        digest: identifies the scans' contents and labels.
        methods: the names of the job's methods.
        given_models: for each method whose model was trained before, the number of test subjects who trained it, or
            None if that is unknown.

    Returns:
        The field "data" of metrics.json. Its "subjects_in_both" is the most for any method, or "unknown".
    """
    tested = TextColumns(test.columns).distinct("subject")
    trained = TextColumns(training.columns).distinct("subject")
    shared = len(np.intersect1d(tested, trained, assume_unique=True))
    data: Json = {
        "test_scans": len(test),
        "test_subjects": len(tested),
        "training_scans": len(training),
        "training_subjects": len(trained),
        "subjects_in_both": shared,
        "digest": digest,
    }
    if given_models:
        counts = dict.fromkeys(methods, shared) | dict(given_models)
        known = [count for count in counts.values() if count is not None]
        data["subjects_in_both"] = max(shared, *known) if len(known) == len(counts) else UNKNOWN
        data["subjects_in_both_by_method"] = {name: UNKNOWN if n is None else n for name, n in counts.items()}
    return data


def file_names(names: Iterable[str]) -> dict[str, str]:
    """Return, for each name, one that is safe as a file's on any system and that none of the others has."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        safe = stem = re.sub(r"[^\w+=,.-]+", "_", name).strip(".")[:120] or "_"
        while safe.lower() in taken:
            safe = f"{stem}-{len(chosen)}" if safe == stem else f"{safe}_"
        chosen[name] = safe
        taken.add(safe.lower())
    return chosen
