"""facegrid verify"""

from pathlib import Path
from typing import Annotated

import typer

from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import JsonFlag, StoreFlag
from orchestrator.commands.scan_options import with_scan_options
from orchestrator.commands.verdicts import FarFlag, GalleryArgument, PersonArgument, print_decision
from orchestrator.galleries.answers import decision_json
from orchestrator.galleries.gallery import Gallery
from orchestrator.printing import print_json


@with_scan_options
def verify(
    gallery: GalleryArgument,
    person: PersonArgument,
    scan: Annotated[Path, typer.Argument(metavar="SCAN", help="The scan to check.", show_default=False)],
    far: FarFlag = None,
    store: StoreFlag = None,
    as_json: JsonFlag = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Say whether a scan shows this enrolled person. The exit code is 0 for either answer."""
    opened = Gallery(gallery, store)
    opened.require()
    decision = opened.verify(person, opened.model.template(scan, scan_options), far)
    if as_json:
        print_json({"subject": person, **decision_json(decision, opened.model)})
    else:
        print_decision(person if decision.match else f"not {person}", decision, opened.model)
        for note in decision.notes:
            print(note)
