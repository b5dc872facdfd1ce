"""The scans that need a person's attention: failed, doubtful and mislabelled ones."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.database import Database
from facegrid.report.findings import Findings, Json, regroup
from facegrid.report.result_tables import having, ranked
from facegrid.report.tables import Cell, Number, ResultTable

_LISTED = 50  # failed and doubtful scans named for each method
_FILE_NAME, _FIGURE = re.compile(r"^\S+\.\w+: "), re.compile(r"(?<![\w.])-?\d+([.,]\d+)*\b")
_FACE_FIGURES = {"quality": "Quality", "coverage": "Coverage", "fit_mm": "Fit, mm", "yaw": "Yaw, °"}
FACE_NUMBERS = ("doubtful", *_FACE_FIGURES)  # what `scan_problems` uses of `Face.summary()`


def scan_problems(test: Database, failures: Mapping[int, str], faces: Mapping[str, Array]) -> Json:
    """List one method's failed and doubtful test scans.

    Args:
        test: the test scans.
        failures: the cause of each failure, by row.
        faces: by the name of a figure of `Face.summary()`, (scans,) floats.

    Returns:
        The "counts"; the "causes", the commonest first; and the "doubtful" scans, the worst first.
    """
    failed = sorted(failures)
    by_cause: dict[str, list[str]] = {}
    for row, path in zip(failed, _paths(test, failed), strict=True):
        # Causes that differ only in their figures, or in the name of the file, are one.
        without_file = _FILE_NAME.sub("", failures[row].removeprefix(f"{path}: "))
        by_cause.setdefault(_FIGURE.sub("…", without_file), []).append(path)
    commonest_first = sorted(by_cause.items(), key=lambda item: -len(item[1]))
    doubtful = np.flatnonzero(faces["doubtful"] > 0) if "doubtful" in faces else np.empty(0, int)
    if "quality" in faces:
        doubtful = doubtful[np.argsort(faces["quality"][doubtful], kind="stable")]
    worst = doubtful[:_LISTED].tolist()
    listed = []
    for row, path in zip(worst, _paths(test, worst), strict=True):
        figures = {name: float(faces[name][row]) for name in _FACE_FIGURES if name in faces}
        listed.append({"path": path, **figures})
    return {
        "counts": {"failed": len(failures), "rate": len(failures) / len(test), "doubtful": len(doubtful)},
        "causes": [{"cause": cause, "count": len(each), "paths": each[:_LISTED]} for cause, each in commonest_first],
        "doubtful": listed,
    }


def _paths(database: Database, rows: list[int]) -> list[str]:
    return list(database.select(np.array(rows, int)).columns["path"].tolist())


def problem_tables(findings: Findings) -> list[ResultTable]:
    """Return the tables of failed test scans, failed training scans and doubtful scans, where there are any."""
    problems = findings.details["problems"]
    failed: list[list[Cell]] = []
    for methods, entry in _listed_once(problems, "causes"):
        examples = ", ".join(entry["paths"][:3]) + (", …" if entry["count"] > 3 else "")
        failed.append([methods, entry["cause"], Number(entry["count"], "count"), examples])
    doubtful: list[list[Cell]] = []
    for methods, entry in _listed_once(problems, "doubtful"):
        doubtful.append([methods, entry["path"], *(Number(entry.get(name), "number") for name in _FACE_FIGURES)])
    training_failures = findings.details["job"].get("training_failures", [])[:_LISTED]
    left_out: list[list[Cell]] = [[entry["path"], entry["cause"]] for entry in training_failures]
    tables = [
        ResultTable("failures", "Failed test scans, by cause", ["Method", "Cause", "Scans", "Files"], failed),
        ResultTable("doubtful", "Doubtful scans, worst first", ["Method", "Scan", *_FACE_FIGURES.values()], doubtful),
    ]
    tables = [table.pruned(len(problems)) for table in tables]
    tables.insert(1, ResultTable("training-failures", "Training scans that failed", ["Scan", "Cause"], left_out))
    return [table for table in tables if table.rows]


def _listed_once(problems: Mapping[str, Json], field: str) -> Iterator[tuple[str, Json]]:
    """Methods that share their first stages have the same entries. Each is yielded once, with the methods' names."""
    sharing: dict[str, list[str]] = {}
    for method, found in problems.items():
        sharing.setdefault(repr(found[field]), []).append(method)
    for first, *others in sharing.values():
        methods = f"{first} and {len(others)} more" if others else first
        for entry in problems[first][field]:
            yield "all" if len(sharing) == 1 else methods, entry


def mislabelled(metrics: Json) -> tuple[str, list[Json]]:
    """Return the best method of a job's metrics that judged the labels, and the scans that look mislabelled to it."""
    for by_method in regroup(metrics.get("methods", {})).values():
        for method, result in ranked(having(by_method, "mislabelled")).items():
            return method, result["mislabelled"]
    return "", []


def mislabelled_table(metrics: Json) -> ResultTable:
    """Return the table of the scans that look mislabelled in a job's metrics. It may have no rows."""
    method, scans = mislabelled(metrics)
    rows: list[list[Cell]] = []
    for scan in scans:
        names = [scan[field] for field in ("scan", "subject", "resembles", "closest_scan")]
        rows.append([*names, Number(scan["score"], "number"), Number(scan["own_score"], "number")])
    header = ["Scan", "Labelled as", "Resembles", "Closest scan", "Score with it", "Score with own subject"]
    note = f"The scores are from {method}. If both are high, one person may have two names."
    return ResultTable("mislabelled", "Scans that look mislabelled", header, rows, note)
