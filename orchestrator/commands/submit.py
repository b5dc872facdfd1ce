"""facegrid submit"""

import sys
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from orchestrator.commands.job_options import DatabaseOrJobFile, with_job_options
from orchestrator.commands.options import BrokerFlag, InPlaceFlag, JsonFlag, StoreFlag
from orchestrator.commands.outcomes import print_notes, resumable
from orchestrator.jobs import submission
from orchestrator.jobs.records import connect, new_job, register
from orchestrator.jobs.status import Status
from orchestrator.printing import print_json
from orchestrator.progress import shown
from orchestrator.workflows.planning import evaluation_job
from workers.settings import Settings


@with_job_options
def submit(
    database: DatabaseOrJobFile,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    in_place: InPlaceFlag = None,
    as_json: JsonFlag = False,
    *,
    options: Mapping[str, Any],
) -> None:
    """Upload what the store lacks, queue a job for the cluster, and print its id.

    The job then needs nothing more from this machine. With --in-place nothing is uploaded, and the files must stay
    where they are until the job ends. `facegrid results JOB --out DIR` fetches its report.
    """
    settings = Settings.load(store, broker, in_place)
    settings.require_broker()
    opened = connect(settings)
    with shown() as tracker:
        job = new_job(partial(evaluation_job, source=database, options=options), settings, opened, tracker)
        print_notes(job)
        status = register(job, settings, opened)
        with resumable(status.id):
            status = submission.submit(status, settings, opened, tracker, job.scans)
    announce(status.explained(opened, settings), as_json)


def announce(status: Status, as_json: bool) -> None:
    """Print a queued job's id, or its whole status as JSON, and say what it waits for."""
    if status.message:
        print(f"The job waits: {status.message}", file=sys.stderr)
    if as_json:
        print_json(asdict(status))
    else:
        print(status.id)
