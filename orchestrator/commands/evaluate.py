"""facegrid evaluate"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from orchestrator.commands.job_options import DatabaseOrJobFile, with_job_options
from orchestrator.commands.options import BrokerFlag, ConcurrencyFlag, InPlaceFlag, JsonFlag, StoreFlag
from orchestrator.commands.outcomes import run_and_present
from orchestrator.workflows.planning import evaluation_job
from workers.settings import Settings


@with_job_options
def evaluate(
    database: DatabaseOrJobFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report and the other files go.")],
    concurrency: ConcurrencyFlag = None,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    in_place: InPlaceFlag = None,
    as_json: JsonFlag = False,
    *,
    options: Mapping[str, Any],
) -> None:
    """Measure recognition rates on a database, and write a report.

    The work is done on this machine, or by the cluster's workers if there is a broker. Whatever the store
    already holds is not computed again, so after Ctrl-C the same command continues where it stopped.
    """
    settings = Settings.load(store, broker, in_place)
    run_and_present(partial(evaluation_job, source=database, options=options), out, settings, concurrency, as_json)
