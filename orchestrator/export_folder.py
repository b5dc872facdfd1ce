"""The folder that `facegrid export` writes to: what may be replaced in it, and its arrays with a row for each scan."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from facegrid.arrays import Arrays
from facegrid.errors import InputError
from facegrid.report.earlier_files import move_aside
from orchestrator.exports import Export

RECORD = "export.json"
SCAN_LIST = "scans.csv"
_STACKED = (Export.TEMPLATES, Export.CROPS, Export.POINTS)  # their arrays have a row for each row of the list


def check_folder(folder: Path, exports: Sequence[Export], inputs: Sequence[Path] = ()) -> None:
    """Raise InputError if these exports would overwrite one of the `inputs`, or a file that no export wrote."""
    for target in _targets(folder, exports):
        if target.exists() and not (folder / RECORD).exists():
            raise InputError(f"{target} is not from an earlier export, and would be overwritten; choose another --out")
        if any(each.resolve().is_relative_to(target.resolve()) for each in inputs):
            raise InputError(f"{target} is read by this export, and would be overwritten; choose another --out")


def write_record(folder: Path, record: dict[str, Any]) -> None:
    """Begin an export by writing its record, which has a "rows_digest".

    If an earlier export had other rows, its arrays would not match the new list of scans. They are moved aside,
    together with their own list.
    """
    if (folder / RECORD).exists() and _earlier_rows_digest(folder) != record["rows_digest"]:
        arrays = [file for export in _STACKED for file in (folder / export).glob("*.npy")]
        if arrays:
            move_aside(folder, [*arrays, folder / SCAN_LIST, folder / "failures.csv", folder / RECORD])
    (folder / RECORD).write_text(json.dumps(record, indent=2))


def write_stacked(blocks: Iterable[tuple[Arrays, list[int]]], count: int, prefix: str) -> None:
    """Write one .npy file of `count` rows for each of the arrays' names, with one block in memory at a time.

    Args:
        blocks: some scans' arrays, and the row of each of those scans.
        count: the number of scans in all blocks.
        prefix: the path of each file, up to the array's name.
    """
    files: dict[str, Any] = {}
    for arrays, rows in blocks:
        for name, block in arrays.items():
            if name not in files:
                shape = (count, *block.shape[1:])
                files[name] = np.lib.format.open_memmap(f"{prefix}{name}.npy", "w+", block.dtype, shape)
            files[name][rows] = block


def _targets(folder: Path, exports: Sequence[Export]) -> Iterator[Path]:
    yield folder / SCAN_LIST
    for export in exports:
        yield folder / (f"{export}.csv" if export in (Export.LANDMARKS, Export.FEATURE_POINTS) else export)


def _earlier_rows_digest(folder: Path) -> str | None:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads((folder / RECORD).read_bytes())["rows_digest"])
    return None
