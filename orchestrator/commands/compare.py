"""facegrid compare"""

from pathlib import Path
from typing import Annotated

import typer

from facegrid.errors import InputError
from facegrid.recognition.model import SHIPPED, Model
from facegrid.scans.options import ScanOptions
from facegrid.scans.sidecars import with_sidecar
from orchestrator.commands.options import JsonFlag
from orchestrator.commands.scan_options import with_options_for_two_scans
from orchestrator.commands.verdicts import FarFlag, ModelFlag, print_decision
from orchestrator.galleries.answers import decision_json
from orchestrator.printing import print_json
from orchestrator.privacy import privately


@with_options_for_two_scans
def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help="The first scan.", show_default=False)],
    second: Annotated[Path, typer.Argument(metavar="B", help="The second scan.", show_default=False)],
    model: ModelFlag = SHIPPED,
    far: FarFlag = None,
    out: Annotated[Path | None, typer.Option(metavar="PICTURE.png", help="Draw where the two faces agree.")] = None,
    as_json: JsonFlag = False,
    *,
    scan_options: list[ScanOptions],
) -> None:
    """Say whether two scans show the same person, and how often two different people would score as high.

    A scan option such as --unit holds for both scans. Give it twice to state one value for A and one for B, with
    `auto` for a scan that does not need it: --scale 1000 --scale auto.
    """
    if out and out.suffix.lower() != ".png":
        raise InputError(f"--out names the picture, which is a PNG file: {out} does not end in .png")
    if out and out.resolve() in (first.resolve(), second.resolve()):
        raise InputError(f"{out} is one of the scans, and would be overwritten; choose another --out")
    options = [with_sidecar(first, scan_options[0]), with_sidecar(second, scan_options[1])]
    loaded = Model.load(model)
    templates = [loaded.template(first, options[0]), loaded.template(second, options[1])]
    decision = loaded.compare(templates[0], templates[1], far)
    verdict = "same person" if decision.match else "different people"
    if out:
        from facegrid.inspection.sheet import write_sheet
        from facegrid.recognition.agreement import agreement_pictures

        pictures = agreement_pictures(loaded, templates, options)
        heading = f"{verdict.capitalize()}: score {decision.score:.4g}, threshold {decision.threshold:.4g}"
        out.parent.mkdir(parents=True, exist_ok=True)
        with privately(out):
            write_sheet(out, [heading, f"A: {first}", f"B: {second}", *decision.notes], pictures)
    if as_json:
        print_json({"verdict": verdict, **decision_json(decision, loaded)})
    else:
        print_decision(verdict, decision, loaded)
        for note in decision.notes:
            print(note)
        if out:
            print(f"Picture: {out}")
