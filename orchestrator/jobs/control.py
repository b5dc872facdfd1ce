"""Starting, cancelling and resuming jobs, and fetching their results."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from facegrid.errors import InputError
from orchestrator.jobs.driver import Driver
from orchestrator.jobs.job import Job, Results, load_request, save_request
from orchestrator.jobs.request import Request
from orchestrator.jobs.status import CANCELLED, PENDING, State, Status, new_job_id, read_status, record
from orchestrator.progress import Tracker
from orchestrator.runner import StoppedError
from orchestrator.scans.catalogue import Catalogue
from orchestrator.scans.upload import upload
from storage.errors import LostError, StoreError
from storage.store import Store
from tasks.task import FatalTaskError
from workers.errors import JobError
from workers.settings import Settings
from workers.ticker import every


def check_broker(settings: Settings) -> None:
    """A running job waits for Redis, but a new one says at once that it is not there."""
    if settings.broker:
        from workers.broker import Broker

        Broker(settings).check()


def register(request: Request, settings: Settings, store: Store, out: Path | None = None) -> Status:
    """Put a job on record. With `out` it is for `run`, and otherwise for `enqueue`."""
    if out:
        _check_writable(request.job, out)
    state: State = "running" if out else "uploading"
    status = Status(new_job_id(), request.title, len(request.scans), state, str(out.absolute()) if out else None)
    status.save(store)
    save_request(store, status.id, request.job, replace(request.scans, uploaded=bool(settings.broker)))
    return status


def run(
    status: Status,
    settings: Settings,
    store: Store,
    tracker: Tracker,
    request: tuple[Job, Catalogue] | None = None,
) -> Results:
    """Drive a job in this process, and write its files."""
    job, scans = request or load_request(store, status.id)
    store.delete([record(CANCELLED, status.id)])
    driver = Driver(status, settings, store, tracker)
    driver.claim(by_force=True)
    try:
        return driver.drive((job, replace(scans, uploaded=bool(settings.broker))))
    except StoppedError:
        raise JobError(f"job {status.id} was cancelled, or resumed elsewhere") from None


def is_pending(status: Status, store: Store) -> bool:
    return status.active and store.exists(record(PENDING, status.id))


def enqueue(status: Status, settings: Settings, store: Store, tracker: Tracker, scans: Catalogue) -> Status:
    """Upload what the store lacks, and leave the job to a scheduler."""
    from workers.broker import Broker

    broker = Broker(settings)
    store.delete([record(PENDING, status.id)])
    while broker.holder(status.id):  # its last driver is still stopping
        time.sleep(0.1)
    broker.leave_note(status.id, "")
    store.delete([record(CANCELLED, status.id)])
    status = replace(status, state="uploading", message="", failed_scans=None)
    status.save(store)

    def pulse() -> None:
        with suppress(StoreError):
            status.at(tracker.now).save(store)

    try:
        with every(1.0, pulse):
            upload(scans, store, tracker)
    except (StoreError, JobError, FatalTaskError) as error:
        with suppress(StoreError):
            replace(status, state="failed", message=str(error)).save(store)
        raise JobError(f"{error}. `facegrid resume {status.id}` carries on.") from error
    status = replace(status, state="queued", stage="", done=0, total=0)
    status.save(store)
    store.write(record(PENDING, status.id), made_from=[], durable=True)
    return status


def fetch_results(job: str, settings: Settings, store: Store, out: Path | None) -> Results:
    status = read_status(store, job).explained(store, settings)
    if status.state != "finished":
        raise JobError(f"job {job} has no results yet. It is {status.line()}")
    try:
        results = Results.load(store, job)
        if out:
            _check_writable(results.job, out)
            results.write(store, out)
    except LostError as error:
        store.delete(error.keys)
        raise JobError(f"{error}. `facegrid resume {job}` computes that again.") from error
    return results


def _check_writable(job: Job, out: Path) -> None:
    """Before the work, not after it."""
    if job.output == "nothing":
        return
    folder = out.parent if job.output == "file" else out
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (trial := folder / f".{uuid4().hex}").touch()  # on Windows, tempfile meets a refusal by trying another name
        trial.unlink()
    except OSError as error:
        raise InputError(f"results cannot be written to {folder}: {error.strerror}") from error
