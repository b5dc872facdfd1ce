"""facegrid annotate"""

import sys
import webbrowser
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from facegrid.errors import InputError
from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import ConcurrencyFlag
from orchestrator.commands.scan_options import with_scan_options

if TYPE_CHECKING:
    from facegrid.databases.database import Database
    from facegrid.methods.method import Method


@with_scan_options
def annotate(
    database: Annotated[Path, typer.Argument(help="A folder of scans, or a manifest.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The CSV file to save to. If it exists, the work in it is continued.")
    ] = Path("landmarks.csv"),
    points: Annotated[int, typer.Option(metavar="8|50", help="Mark the eight landmarks, or 50 feature points.")] = 8,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="The page's port. 0 chooses a free one."),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    concurrency: ConcurrencyFlag = None,
    *,
    scan_options: ScanOptions,
) -> None:
    """Check and correct landmarks in a page on this machine, worst scan first.

    Each change is saved at once. Give the file to `evaluate --landmarks` afterwards.
    """
    from facegrid.annotation.annotator import SETS, Annotator, ScanToMark
    from facegrid.annotation.saved_landmarks import SavedLandmarks
    from facegrid.annotation.server import AnnotationServer
    from facegrid.databases.open import open_database
    from facegrid.methods.presets import DEFAULT_METHOD, preset

    if points not in SETS:
        raise InputError(f"--points takes 8 or 50, not {points}")
    method = preset(DEFAULT_METHOD)
    scans = open_database(database, needs_training=False, needs_subjects=False)
    for note in scans.notes:
        print(note, file=sys.stderr)
    files = dict(zip(scans.columns["path"].tolist(), scans.files, strict=True))
    saved = SavedLandmarks(out.absolute(), files)
    qualities = _qualities(scans, scan_options, method, concurrency)
    to_mark = [
        ScanToMark(path, files[path], partial(scans.read, row, scan_options), qualities[path])
        for row, path in enumerate(files)
    ]
    annotator = Annotator(to_mark, saved, method.preprocess, points)
    try:
        server = AnnotationServer(annotator, port)
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({error.strerror}); give another --port") from error
    with server, suppress(KeyboardInterrupt):
        print(f"Saving to {saved.file}. Open this link, and press Ctrl-C here when you are done:", file=sys.stderr)
        print(server.url, flush=True)
        if browser:
            Thread(target=webbrowser.open, args=[server.url], daemon=True).start()  # a terminal's browser would block
        server.serve_forever()


def _qualities(scans: "Database", flags: ScanOptions, method: "Method", concurrency: int | None) -> dict[str, float]:
    """The quality of the automatic fit for each path, or -1 where there is none. A capture's first file is used."""
    from orchestrator.inspection import database_files, inspect_scans
    from orchestrator.progress import shown

    paths = scans.columns["path"].tolist()
    files = database_files(scans, flags)
    with shown() as tracker:
        results = inspect_scans([files[path] for path in paths], method, concurrency=concurrency, tracker=tracker)
    return {path: result["quality"] if result["ok"] else -1 for path, result in zip(paths, results, strict=True)}
