"""facegrid identify"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from facegrid.errors import InputError, ScanError
from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import StoreFlag
from orchestrator.commands.scan_options import with_scan_options
from orchestrator.commands.verdicts import GalleryArgument, decision_json, print_decision
from orchestrator.galleries.gallery import Gallery
from orchestrator.printing import print_json


@with_scan_options
def identify(
    gallery: GalleryArgument,
    scans: Annotated[list[Path], typer.Argument(metavar="SCAN...", show_default=False)],
    far: Annotated[
        float | None,
        typer.Option(metavar="RATE", help="How often a stranger may be taken for somebody. By default 0.01 at most."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to list.")] = 5,
    store: StoreFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each scan.")] = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Say who of a gallery's people each scan shows, or that it is nobody."""
    opened = Gallery(gallery, store)
    opened.require()
    model, notes, failed = opened.model, list[str](), 0
    for path in scans:
        try:
            found = opened.identify(model.template(path, scan_options), far, top)
        except ScanError as error:
            failed += 1
            if as_json:
                print_json({"path": str(path), "ok": False, "error": str(error)})
            print(error, file=sys.stderr)
            continue
        if as_json:
            answer = {"subject": found.subject, "candidates": [each._asdict() for each in found.candidates]}
            print_json({"path": str(path), "ok": True, **answer, **decision_json(found.decision, model)})
        else:
            nearest = ", ".join(f"{each.subject} ({each.score:.3g})" for each in found.candidates)
            print_decision(found.subject or "nobody", found.decision, model, scan=str(path), nearest=nearest)
            print()
            notes += found.decision.notes
    for note in dict.fromkeys(notes):
        print(note)
    if failed:
        raise InputError(f"{failed:,} of {len(scans):,} scan(s) could not be used")
