"""Inspecting many scans on all cores. Nothing is kept but the pictures."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from facegrid.arrays import Array
from facegrid.databases.database import Database
from facegrid.databases.file_options import NO_FILE_OPTIONS
from facegrid.methods.method import Method
from facegrid.scans.options import ScanOptions
from orchestrator.names import file_stems
from orchestrator.progress import Tracker
from orchestrator.runner import Runner
from tasks.inspection import InspectedFile, InspectScans
from workers.local import LocalEngine
from workers.settings import Settings

_NOTHING_FOUND = dict.fromkeys(("error", "yaw", "pitch", "roll", "landmarks"))


def inspect_scans(
    scans: Sequence[tuple[str, ScanOptions]],
    method: Method,
    landmarks: Path | None = None,
    out: Path | None = None,
    concurrency: int | None = None,
    tracker: Tracker | None = None,
) -> list[dict[str, Any]]:
    """Find the face in each scan, on this machine.

    Args:
        scans: each scan's path, and the options that it is read with.
        method: whose stages are run.
        landmarks: a file or folder of the user's own landmarks.
        out: a folder to draw each scan's stages in.
        concurrency: the number of processes. By default what the machine allows.
        tracker: is told the progress.

    Returns:
        For each scan in order: `path`, `ok`, `error`, the fields of `Face.summary()` and, with `out`, `picture`.
    """
    files = _files([path for path, _ in scans], landmarks, out)
    rows_by_options = defaultdict(list)
    for row, (_, options) in enumerate(scans):
        rows_by_options[options].append(row)

    def task_for(options: ScanOptions, rows: Array) -> InspectScans:
        return InspectScans(files=[files[row] for row in rows], options=options, method=method)

    settings = Settings.load(broker="")
    texts: list[tuple[Array, str]] = []
    crashed: dict[int, str] = {}
    with closing(LocalEngine(settings, concurrency)) as engine:
        runner = Runner(engine.store, engine, settings.scan_seconds, tracker or Tracker())
        for options, group in rows_by_options.items():
            crashed |= runner.run_scans("inspect", np.array(group), partial(task_for, options), texts=texts)

    found: dict[int, dict[str, Any]] = {row: {"error": cause} for row, cause in crashed.items()}
    for rows, text in texts:
        found.update(zip(rows.tolist(), json.loads(text), strict=True))
    results = []
    for row, file in enumerate(files):
        result = {"path": file.path, "ok": "error" not in found[row], **_NOTHING_FOUND, **found[row]}
        if file.sheet and row not in crashed:
            result["picture"] = file.sheet
        results.append(result)
    return results


def database_files(database: Database, flags: ScanOptions) -> dict[str, tuple[str, ScanOptions]]:
    """Return each file of a database as `inspect_scans` takes it, under the path that the database has for it.

    A file's own options win over the `flags`, as in a job.
    """
    files = {}
    for path in database.all_paths():
        own_options = database.options.get(path, NO_FILE_OPTIONS)
        files[path] = str(database.root / path), own_options.applied(flags)
    return files


def _files(paths: list[str], landmarks: Path | None, out: Path | None) -> list[InspectedFile]:
    """Give each path the user's landmarks for it, and the file for its picture."""
    given = {}
    if landmarks:
        from facegrid.databases.landmarks import landmarks_by_path

        distinct = list(dict.fromkeys(paths))
        found = landmarks_by_path([Path(path).as_posix() for path in distinct], landmarks)
        given = dict(zip(distinct, found, strict=True))
    stems = file_stems(Path(path).name for path in paths)
    files = []
    for path, stem in zip(paths, stems, strict=True):
        # A plain <stem>.png could replace the scan's texture, or the scan itself.
        picture = str(out / f"{stem}.stages.png") if out else None
        files.append(InspectedFile(path, given.get(path, {}), picture))
    return files
