"""Files that an earlier job left in an output folder. They are moved aside, so none passes for new or is lost."""

import filecmp
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

EARLIER = "earlier"
_REPORT_FILES = ("report.html", "details.json", "faces.html", "metrics.json")
_EXPORTS = {"plots": (".pdf", ".svg"), "tables": (".csv", ".tex")}


def earlier_metrics(folder: Path) -> dict[str, Any]:
    """Return the content of the folder's metrics.json, or an empty dict if facegrid wrote none there."""
    try:
        metrics = json.loads((folder / "metrics.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return metrics if isinstance(metrics, dict) and "format_version" in metrics else {}


def exported_files(folder: Path) -> list[Path]:
    """Return the plots and tables in a folder that look exported, because they are there in both of their formats."""
    found = []
    for part, suffixes in _EXPORTS.items():
        for first in sorted((folder / part).glob(f"*{suffixes[0]}")):
            formats = [first.with_suffix(suffix) for suffix in suffixes]
            if all(path.is_file() for path in formats):
                found += formats
    return found


def move_other_report_aside(folder: Path, metrics: dict[str, Any], more_names: Iterable[str] = ()) -> None:
    """Move a folder's report aside, unless it shows the same results as the one that is about to be written.

    Args:
        folder: an output folder, which need not exist.
        metrics: the content of the new metrics.json.
        more_names: the names of other files that belong with a report.
    """
    earlier = earlier_metrics(folder)
    if earlier != json.loads(json.dumps(metrics)):
        exported = exported_files(folder) if earlier else []
        move_aside(folder, [*exported, *(folder / name for name in (*more_names, *_REPORT_FILES))])


def move_aside(folder: Path, paths: Iterable[Path]) -> None:
    """Move those of the paths that exist in `folder` into a new numbered folder under `folder`/earlier, and say so."""
    _say_where(folder, _move(folder, paths)[0])


@contextmanager
def keeping_earlier(folder: Path, paths: Iterable[Path]) -> Iterator[None]:
    """Let the caller write files without losing those that have the same names now.

    The files that exist are moved aside together. They are put back if the caller raises an error, or writes none of
    them with another content.

    Args:
        folder: an output folder, which need not exist.
        paths: the files in it that may be written, and any others that belong with them.
    """
    destination, moved = _move(folder, paths)
    is_changed = False
    try:
        yield
        is_changed = any(path.exists() and not filecmp.cmp(path, old, shallow=False) for path, old in moved.items())
    finally:
        if is_changed:
            _say_where(folder, destination)
        else:
            _put_back(folder, moved)


def _move(folder: Path, paths: Iterable[Path]) -> tuple[Path, dict[Path, Path]]:
    """The new numbered folder, and the new path of each file that was moved there."""
    numbered = (folder / EARLIER / str(number) for number in count(1))
    destination = next(path for path in numbered if not path.exists())
    moved = {path: destination / path.relative_to(folder) for path in paths if path.is_file()}
    for path, new_path in moved.items():
        new_path.parent.mkdir(parents=True, exist_ok=True)
        path.rename(new_path)
    return destination, moved


def _put_back(folder: Path, moved: dict[Path, Path]) -> None:
    for path, old in moved.items():
        old.replace(path)
        for parent in old.relative_to(folder).parents[:-1]:
            with suppress(OSError):  # it is not empty
                (folder / parent).rmdir()


def _say_where(folder: Path, destination: Path) -> None:
    if destination.exists():
        print(f"{folder} held files of other results. They are now in {destination}.", file=sys.stderr)
