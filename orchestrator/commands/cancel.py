"""facegrid cancel"""

import time

from facegrid.errors import InputError
from orchestrator.commands.options import BrokerFlag, JobArgument, JsonFlag, StoreFlag
from orchestrator.commands.status import print_status
from orchestrator.jobs.status import CANCELLED, read_status, record
from workers.settings import Settings

_STOPPING_SECONDS = 5


def cancel(job: JobArgument, store: StoreFlag = None, broker: BrokerFlag = None, as_json: JsonFlag = False) -> None:
    """Stop a job. What it has computed is kept, and `facegrid resume` continues from there."""
    settings = Settings.load(store, broker)
    opened = settings.open_store()
    status = read_status(opened, job)
    if status.state == "finished":
        raise InputError(f"job {job} has already finished")
    opened.write(record(CANCELLED, job), made_from=[], durable=True)
    # A job whose process has died never stops by itself, so the wait is counted from its last update.
    deadline = min(status.updated, time.time()) + _STOPPING_SECONDS
    while status.state == "running" and time.time() < deadline:
        time.sleep(0.2)
        status = read_status(opened, job)
    print_status(status.explained(opened, settings), as_json)
