"""Inspecting many scans on all cores. Nothing is kept but the pictures."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from facegrid.arrays import Array
from facegrid.methods.method import Method
from facegrid.scans.options import ScanOptions
from orchestrator.names import file_stems
from orchestrator.progress import Tracker
from orchestrator.runner import Runner
from storage.keys import make_key
from tasks.inspection import InspectScans, Look
from workers.local import LocalEngine
from workers.settings import Settings

_NOTHING_FOUND = dict.fromkeys(("error", "yaw", "pitch", "roll", "landmarks"))


def inspect_scans(
    paths: Sequence[str],
    method: Method,
    options: ScanOptions,
    landmarks: Path | None = None,
    out: Path | None = None,
    concurrency: int | None = None,
    tracker: Tracker | None = None,
) -> list[dict[str, Any]]:
    """For each scan in order: `path`, `ok`, `error`, the fields of `Face.summary()` and, with `out`, `picture`."""
    given: list[Any] = [{}] * len(paths)
    if landmarks:
        from facegrid.databases.landmarks import landmarks_by_path

        distinct = list(dict.fromkeys(paths))
        by_path = dict(zip(distinct, landmarks_by_path([Path(p).as_posix() for p in distinct], landmarks), strict=True))
        given = [by_path[path] for path in paths]
    # Not plain <name>.png, which may be the scan's texture, or the scan itself.
    sheets = [str(out / f"{stem}.stages.png") if out else None for stem in file_stems(Path(p).name for p in paths)]
    looks = [Look(make_key("looks", row), path, given[row], sheets[row]) for row, path in enumerate(paths)]

    def task_for(rows: Array) -> InspectScans:
        return InspectScans(looks=[looks[row] for row in rows], options=options, method=method)

    with TemporaryDirectory(prefix="facegrid-") as folder:
        settings = Settings.load(store=folder, broker="")
        store = settings.open_store()
        store.prepare()
        with closing(LocalEngine(settings, concurrency)) as engine:
            runner = Runner(store, engine, settings.scan_seconds, tracker or Tracker())
            crashed = runner.run_scans("inspect", np.arange(len(looks)), task_for)
        found = [{"error": crashed[r]} if r in crashed else store.read(look.key).meta for r, look in enumerate(looks)]
    return [
        {"path": look.path, "ok": "error" not in each, **_NOTHING_FOUND, **each}
        | ({"picture": look.sheet} if look.sheet and row not in crashed else {})
        for row, (look, each) in enumerate(zip(looks, found, strict=True))
    ]
