"""facegrid demo"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from facegrid.simulation import write_database
from orchestrator.commands.outcomes import run_and_present
from orchestrator.workflows.planning import evaluation_job
from workers.settings import Settings


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the scans and the report go.")] = Path(
        "facegrid-demo"
    ),
) -> None:
    """Simulate a small database and evaluate it. It needs no services, and leaves your store alone."""
    print(f"Simulating scans in {out / 'scans'}. The first run is slower, because it compiles code.", file=sys.stderr)
    manifest = write_database(out / "scans", train_subjects=30, test_subjects=20, scans_each=4, seed=0)
    with TemporaryDirectory(prefix="facegrid-") as store:
        run_and_present(partial(evaluation_job, source=manifest, options={}), out, Settings(store))
