"""facegrid train"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from facegrid.methods.presets import DEFAULT_METHOD
from facegrid.recognition.training import HOLD_OUT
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
from orchestrator.commands.scan_options import Labels, Landmarks, Pattern, with_scan_options
from orchestrator.workflows.job_file import scan_selection
from orchestrator.workflows.sweeps import parse_changes
from orchestrator.workflows.train import training_job
from workers.settings import Settings


@with_scan_options
def train(
    database: DatabaseArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the model goes, such as model.npz.")],
    method: Annotated[str, typer.Option(metavar="NAME|FILE.onnx", help="The method to train.")] = DEFAULT_METHOD,
    changes: ChangesFlag = None,
    hold_out: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of people who set the thresholds, and are not trained on.")
    ] = HOLD_OUT,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="The scans are not of real people. Every verdict then says so.")
    ] = False,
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
    """Make a model and its thresholds from your own scans, as one file.

    It uses the training split if there is one, and otherwise every scan. The work is done on this machine, or by the
    cluster's workers if there is a broker.
    """
    make_job = partial(
        training_job,
        selection=scan_selection(database, labels=labels, pattern=pattern, landmarks=landmarks, scans=scan_options),
        out=out,
        method=method,
        changes=parse_changes(changes or []),
        hold_out=hold_out,
        simulated=simulated,
    )
    run_and_present(make_job, out, Settings.load(store, broker, in_place), concurrency, as_json)
