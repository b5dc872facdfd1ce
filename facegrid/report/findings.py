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

from facegrid.arrays import Array
from facegrid.databases.database import Database
from facegrid.errors import InputError
from facegrid.evaluation.comparison import compare
from facegrid.evaluation.verification import Result

Json = dict[str, Any]

FORMAT_VERSION = 1
_LISTED = 50  # failed and doubtful scans named for each method
_LIBRARIES = ("facegrid", "numpy", "scipy", "numba", "opencv-python-headless")


@dataclass(frozen=True)
class Findings:
    """`metrics` is the same whenever a job is repeated. `details` holds curves, resamples, names and times."""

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
        """`results` is by method and protocol, and `problems` by method."""
        by_protocol = regroup(results)
        comparisons = {protocol: tests for protocol, each in by_protocol.items() if (tests := compare(each))}
        metrics = {
            "format_version": FORMAT_VERSION,
            "methods": {
                method: {name: {k: v for k, v in result.items() if k != "details"} for name, result in each.items()}
                for method, each in results.items()
            },
            "comparisons": comparisons,
            "skipped_protocols": dict(skipped or {}),
            "failures": {method: each["counts"] for method, each in (problems or {}).items()},
            "data": data or {},
        }
        details = {
            "format_version": FORMAT_VERSION,
            "methods": {
                method: {name: result["details"] for name, result in each.items()} for method, each in results.items()
            },
            "problems": dict(problems or {}),
            "job": {"versions": _versions(), **(job or {})},
        }
        return cls(metrics, details)

    @classmethod
    def read(cls, folder: Path) -> Self:
        documents = []
        for path in folder / "metrics.json", folder / "details.json":
            try:
                documents.append(json.loads(path.read_bytes()))
                if documents[-1]["format_version"] > FORMAT_VERSION:
                    raise InputError(f"{path} was written by a newer facegrid; upgrade this one.")
            except OSError:
                raise InputError(f"{folder} is not the output of an evaluation: it has no {path.name}.") from None
            except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
                raise InputError(f"{path} is damaged, or was not written by facegrid.") from None
        return cls(*documents)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "metrics.json").write_text(json.dumps(self.metrics, indent=1) + "\n")
        (folder / "details.json").write_text(json.dumps(self.details, separators=(",", ":")) + "\n")

    def results(self) -> dict[str, dict[str, Result]]:
        """By method and protocol, each with its details."""
        return {
            method: {name: result | {"details": self.details["methods"][method][name]} for name, result in each.items()}
            for method, each in self.metrics["methods"].items()
        }

    @classmethod
    def join(cls, jobs: Mapping[str, "Findings"]) -> Self:
        """Several jobs side by side. A method's name that is not unique gets its job's."""
        uses = Counter(method for job in jobs.values() for method in job.metrics["methods"])

        def named(title: str, by_method: Mapping[str, Any]) -> Json:
            return {f"{title}: {method}" if uses[method] > 1 else method: each for method, each in by_method.items()}

        results = {k: v for title, job in jobs.items() for k, v in named(title, job.results()).items()}
        problems = {k: v for title, job in jobs.items() for k, v in named(title, job.details["problems"]).items()}
        first, *others = (job.metrics["data"] for job in jobs.values())
        same_data = all(other.get("digest", other) == first.get("digest", first) for other in others)
        notes = (
            []
            if same_data
            else ["The jobs ran on different data. Only results from the same trials are tested against each other."]
        )
        settings = {title: {**job.details["job"], "data": job.metrics["data"]} for title, job in jobs.items()}
        data = first if all(other == first for other in others) else None  # one may have trained, and another not
        return cls.gather(results, data=data, problems=problems, job={"notes": notes, "settings": settings})


def refuse_job_folder(folder: Path) -> None:
    if (folder / "failures.csv").exists():
        raise InputError(f"{folder} holds a job's results, which would be overwritten. Choose another --out.")


def regroup(results: Mapping[str, Mapping[str, Result]]) -> dict[str, dict[str, Result]]:
    """From results by method and protocol to results by protocol and method."""
    by_protocol: dict[str, dict[str, Result]] = {}
    for method, each in results.items():
        for protocol, result in each.items():
            by_protocol.setdefault(protocol, {})[method] = result
    return by_protocol


def describe_data(test: Database, training: Database, digest: str) -> Json:
    tested, trained = np.unique(test.columns["subject"]), np.unique(training.columns["subject"])
    return {
        "test_scans": len(test),
        "test_subjects": len(tested),
        "training_scans": len(training),
        "training_subjects": len(trained),
        "subjects_in_both": len(np.intersect1d(tested, trained, assume_unique=True)),
        "digest": digest,
    }


def scan_problems(test: Database, failures: Mapping[int, str], faces: Mapping[str, Array]) -> Json:
    """The test scans that failed, by cause, and the doubtful ones, worst first."""
    paths = test.columns["path"]
    by_cause: dict[str, list[str]] = {}
    for row, cause in sorted(failures.items()):
        # Causes that differ only in their figures, or in the name of the file, are one.
        general = re.sub(
            r"(?<![\w.])-?\d+([.,]\d+)*\b", "…", re.sub(r"^\S+\.\w+: ", "", cause.removeprefix(f"{paths[row]}: "))
        )
        by_cause.setdefault(general, []).append(str(paths[row]))
    doubtful = np.flatnonzero(faces["doubtful"] > 0) if "doubtful" in faces else np.empty(0, int)
    figures = [name for name in ("quality", "coverage", "fit_mm", "yaw") if name in faces]
    if "quality" in faces:
        doubtful = doubtful[np.argsort(faces["quality"][doubtful], kind="stable")]
    commonest_first = sorted(by_cause.items(), key=lambda item: -len(item[1]))
    return {
        "counts": {"failed": len(failures), "rate": len(failures) / len(paths), "doubtful": len(doubtful)},
        "causes": [{"cause": cause, "count": len(each), "paths": each[:_LISTED]} for cause, each in commonest_first],
        "doubtful": [
            {"path": str(paths[row]), **{name: float(faces[name][row]) for name in figures}}
            for row in doubtful[:_LISTED]
        ],
    }


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that is safe as a file's on any system, and that no other of them has."""
    chosen: dict[str, str] = {}
    for name in names:
        safe = stem = re.sub(r"[^\w+=,.-]+", "_", name).strip(".")[:120] or "_"
        while safe.lower() in map(str.lower, chosen.values()):
            safe = f"{stem}-{len(chosen)}" if safe == stem else f"{safe}_"
        chosen[name] = safe
    return chosen


def _versions() -> dict[str, str]:
    return {"python": platform.python_version(), **{library: version(library) for library in _LIBRARIES}}
