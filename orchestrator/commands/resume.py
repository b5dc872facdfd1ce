"""facegrid resume"""

from pathlib import Path

from orchestrator.commands.options import BrokerFlag, JobArgument, JsonFlag, StoreFlag
from orchestrator.commands.outcomes import present, resumable
from orchestrator.commands.submit import announce
from orchestrator.jobs import submission
from orchestrator.jobs.driver import Driver
from orchestrator.jobs.records import check_resumable, connect, load_job, load_result
from orchestrator.jobs.status import OUTCOME, read_status, record
from orchestrator.progress import shown
from orchestrator.workflows.enrol import EnrolJob
from workers.settings import Settings


def resume(job: JobArgument, store: StoreFlag = None, broker: BrokerFlag = None, as_json: JsonFlag = False) -> None:
    """Continue a job that was cancelled, was interrupted or failed.

    A submitted job goes back to the scheduler. Any other job runs here, and writes its files to the same place.
    """
    settings = Settings.load(store, broker)
    opened = connect(settings)
    status = read_status(opened, job).explained(opened, settings)
    loaded = load_job(opened, job)
    check_resumable(loaded, opened, job)
    if isinstance(loaded, EnrolJob) and status.state == "finished" and opened.exists(record(OUTCOME, job)):
        present(loaded, load_result(opened, job), None, as_json)  # people may have left the gallery since
        return
    if status.out:
        with shown() as tracker, resumable(job):
            result = Driver(status, settings, opened, tracker).run(loaded)
        present(loaded, result, Path(status.out), as_json)
        return
    if not submission.is_pending(status, opened):
        with shown() as tracker, resumable(job):
            status = submission.submit(status, settings, opened, tracker, loaded.scans)
    announce(status.explained(opened, settings), as_json)
