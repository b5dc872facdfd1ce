import sys
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from orchestrator.commands.job_options import DatabaseArgument, with_job_options
from orchestrator.commands.options import BrokerFlag, JsonFlag, StoreFlag
from orchestrator.commands.outcomes import print_notes, resumable
from orchestrator.jobs import control
from orchestrator.jobs.request import evaluation_request
from orchestrator.jobs.status import Status
from orchestrator.printing import print_json
from orchestrator.progress import shown
from workers.settings import Settings


@with_job_options
def submit(
    database: DatabaseArgument,
    store: StoreFlag = None,
    broker: BrokerFlag = None,
    as_json: JsonFlag = False,
    *,
    options: Mapping[str, Any],
) -> None:
    """Upload what the store lacks, queue a job for the cluster, and print its id.

    The job then needs nothing more from this machine. `facegrid results JOB --out DIR` fetches its report.
    """
    settings = Settings.load(store, broker)
    settings.require_broker()
    control.check_broker(settings)
    opened = settings.open_store()
    with shown() as tracker:
        request = evaluation_request(database, options, settings, opened, tracker)
        print_notes(request)
        status = control.register(request, settings, opened)
        with resumable(status.id):
            status = control.enqueue(status, settings, opened, tracker, request.scans)
    announce(status.explained(opened, settings), as_json)


def announce(status: Status, as_json: bool) -> None:
    if status.message:
        print(f"The job waits: {status.message}", file=sys.stderr)
    if as_json:
        print_json(asdict(status))
    else:
        print(status.id)
