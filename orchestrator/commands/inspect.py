"""facegrid inspect"""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from facegrid.errors import InputError
from facegrid.methods.presets import DEFAULT_METHOD
from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import ChangesFlag, ConcurrencyFlag
from orchestrator.commands.scan_options import Landmarks, is_manifest, with_scan_options
from orchestrator.inspection import database_files, inspect_scans
from orchestrator.printing import print_columns, print_json
from orchestrator.privacy import privately
from orchestrator.progress import shown
from orchestrator.workflows.sweeps import choose_methods, parse_changes

# The fields that the table shows, with their formats.
_COLUMNS = {
    "yaw": "{:6.1f}",
    "pitch": "{:6.1f}",
    "roll": "{:6.1f}",
    "unit": "{}",
    "up": "{}",
    "forward": "{}",
    "size": "{:.2f}",
    "quality": "{:.2f}",
    "coverage": "{:.0%}",
    "fit_mm": "{:.2f}",
}


@with_scan_options
def inspect(
    scans: Annotated[list[str], typer.Argument(metavar="SCAN...", help="Scans, folders or manifests.")],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each scan's stages in a PNG file.")] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME|FILE.onnx", help="The method whose stages are run.")
    ] = DEFAULT_METHOD,
    changes: ChangesFlag = None,
    landmarks: Landmarks = None,
    concurrency: ConcurrencyFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each scan.")] = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Find the face in each scan, and show its pose, landmarks, unit and quality, or why there is none.

    Angles are in degrees. Landmarks are in the file's own frame and unit.
    """
    chosen, *others = choose_methods([method], parse_changes(changes or [])).values()
    if others:
        raise InputError("inspect takes one value for each setting")
    files = []
    for name in scans:
        files += _files(name, scan_options)
    if out:
        out.mkdir(parents=True, exist_ok=True)
    with shown() as tracker, privately(out or Path()):
        results = inspect_scans(files, chosen, landmarks, out, concurrency, tracker)
    if as_json:
        for result in results:
            print_json(result)
    else:
        _print_tables(results)
    failed = sum(not result["ok"] for result in results)
    if failed:
        print(f"{failed:,} of {len(results):,} scan(s) failed", file=sys.stderr)
    if out:
        print(f"Pictures: {results[0].get('picture', out) if len(results) == 1 else out}", file=sys.stderr)


def _files(name: str, flags: ScanOptions) -> list[tuple[str, ScanOptions]]:
    """The scan of this name, or the scans of this manifest or folder, each with the options that it is read with."""
    path = Path(name)
    if is_manifest(path):
        return _listed_files(path, flags)
    if not path.is_dir():
        return [(name, flags)]
    from facegrid.databases.folders import list_files, scan_names, without_companions
    from facegrid.databases.sources import MANIFEST_NAMES

    if any(file.name.lower() in MANIFEST_NAMES for file in path.iterdir()):
        return _listed_files(path, flags)
    names = without_companions(scan_names(list_files(path), path), path)
    if not names:
        raise InputError(f"{name} holds no scans")
    return [(str(path / each), flags) for each in names]


def _listed_files(source: Path, flags: ScanOptions) -> list[tuple[str, ScanOptions]]:
    from facegrid.databases.open import open_database

    # A file that is missing gets its line like any other scan that fails.
    database = open_database(source, needs_training=False, needs_subjects=False, needs_files=False)
    for note in database.notes:
        print(note, file=sys.stderr)
    folder = source if source.is_dir() else source.parent
    if database.root == folder.resolve():
        database = replace(database, root=folder)  # so that the paths are printed as the user wrote them
    return list(database_files(database, flags).values())


def _print_tables(results: list[dict[str, Any]]) -> None:
    header = [name.rjust(len(form.format(0))) for name, form in _COLUMNS.items()]
    print_columns([["scan", *header, ""], *map(_row, results)])
    if len(results) == 1 and results[0]["ok"]:
        print()
        _print_landmarks(results[0]["landmarks"])


def _print_landmarks(landmarks: Mapping[str, list[float]]) -> None:
    rows = [["landmark", *(axis.rjust(10) for axis in "xyz")]]
    for name, point in landmarks.items():
        rows.append([name, *(f"{value:10.6g}" for value in point)])
    print_columns(rows)


def _row(result: Mapping[str, Any]) -> list[str]:
    cells = [form.format(result[name]) if result.get(name) is not None else "" for name, form in _COLUMNS.items()]
    return [result["path"], *cells, "; ".join(_remarks(result))]


def _remarks(result: Mapping[str, Any]) -> Iterator[str]:
    if not result["ok"]:
        yield f"FAILED: {result['error']}"
        return
    if result.get("frames", 1) > 1:
        yield f"{result['frames_used']} of {result['frames']} frames fused"
    yield from result.get("notes", [])
    if result["doubtful"]:
        doubts = ", ".join(result.get("doubts", []))
        yield f"doubtful: {doubts}" if doubts else "doubtful"
