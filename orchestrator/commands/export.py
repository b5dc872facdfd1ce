"""facegrid export"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from facegrid.scans.options import ScanOptions
from orchestrator.commands.options import (
    BrokerFlag,
    ChangesFlag,
    ConcurrencyFlag,
    DatabaseArgument,
    InPlaceFlag,
    JsonFlag,
    StoreFlag,
)
from orchestrator.commands.outcomes import run_and_present
from orchestrator.commands.scan_options import Labels, Landmarks, Pattern, Train, with_scan_options
from orchestrator.exports import Export
from orchestrator.workflows.export import export_job
from orchestrator.workflows.job_file import scan_selection
from orchestrator.workflows.sweeps import parse_changes
from workers.settings import Settings


@with_scan_options
def export(
    database: DatabaseArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the files go.")],
    what: Annotated[
        list[Export] | None, typer.Option(help="What to write. It can be repeated. By default landmarks and meshes.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE.onnx", help="The method that finds the faces and makes the templates."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="FILE|shipped", help="Use this model's method, and train nothing.")
    ] = None,
    changes: ChangesFlag = None,
    copies: Annotated[
        int,
        typer.Option(min=0, max=100, metavar="N", help="Also write N copies of the crops or points, in other poses."),
    ] = 0,
    jitter: Annotated[
        float, typer.Option(min=0, max=45, metavar="DEGREES", help="The most that a copy is turned about each axis.")
    ] = 10,
    train: Train = None,
    labels: Labels = None,
    pattern: Pattern = None,
    landmarks: Landmarks = None,
    concurrency: ConcurrencyFlag = None,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    in_place: InPlaceFlag = None,
    as_json: JsonFlag = False,
    *,
    scan_options: ScanOptions,
) -> None:
    """Write a database's landmarks, registered scans, fitted meshes, images, templates, or a network's inputs.

    The work is done on this machine, or by the cluster's workers if there is a broker. Whatever the store
    already holds is not computed again.
    """
    selection = scan_selection(
        database, train=train, labels=labels, pattern=pattern, landmarks=landmarks, scans=scan_options
    )
    exports = tuple(dict.fromkeys(what or (Export.LANDMARKS, Export.MESHES)))
    make_job = partial(
        export_job,
        selection=selection,
        exports=exports,
        method=method,
        model=model,
        changes=parse_changes(changes or []),
        copies=copies,
        jitter_deg=jitter,
        out=out,
    )
    run_and_present(make_job, out, Settings.load(store, broker, in_place), concurrency, as_json)
