"""Writing a job and its result to the store, and reading them back."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from facegrid.errors import InputError
from facegrid.fields import validated
from orchestrator.jobs.status import OUTCOME, REQUEST, STATUS, State, Status, new_job_id, read_status, record
from orchestrator.progress import Tracker
from orchestrator.scans.catalogue import Catalogue
from orchestrator.steps.result import Failure, JobResult
from orchestrator.workflows.evaluate import EvaluationJob
from orchestrator.workflows.job import Job
from orchestrator.workflows.job_types import JOB_TYPES
from storage.epochs import ErasedError, GuardedStore, guarded
from storage.errors import LostError
from storage.keys import Key
from storage.store import Store
from tasks.networks import put_networks
from workers.errors import JobError
from workers.settings import Settings

JobMaker: TypeAlias = Callable[[Settings, Store, Tracker], Job]

INPUTS = "inputs"  # the models, networks and masks that the user gave to jobs


def connect(settings: Settings) -> GuardedStore:
    """Return the store, ready for a job. Call this before reading anything for the job, so that erasures are noticed.

    Raises:
        BrokerError: Redis does not answer. Only a job that is running already waits for it.
    """
    if settings.broker:
        from workers.broker import Broker

        Broker(settings).check()
    store = settings.open_store()
    store.prepare()
    return guarded(store)


def new_job(make_job: JobMaker, settings: Settings, store: Store, tracker: Tracker) -> Job:
    """Return the job that `make_job` makes. It keeps `settings.in_place` from now on, also when it is resumed."""
    job = make_job(settings, store, tracker)
    return job.model_copy(update={"scans": replace(job.scans, in_place=settings.in_place)})


def register(job: Job, settings: Settings, store: Store, out: Path | None = None) -> Status:
    """Store a new job, and return its status. With `out` it is for `Driver.run`, and otherwise for `submit`."""
    if settings.broker:
        _require_installed_stages(job)
    if out:
        with reserved(job, out):
            pass  # so that a job is refused before it is listed
    state: State = "running" if out else "uploading"
    status = Status(new_job_id(), job.title, len(job.scans), state, str(out.absolute()) if out else None)
    settings_record = {"type": type(job).__name__, "fields": job.model_dump(mode="json")}
    scans = job.scans.for_engine(is_cluster=bool(settings.broker))
    store = guarded(store)
    try:
        put_networks(store, [method.describe for method in job.methods.values()])
        status.save(store)
        scans.save(store, record(REQUEST, status.id), job=settings_record)
    except ErasedError:
        store.unguarded.purge(record(kind, status.id) for kind in (REQUEST, STATUS))
        raise
    return status


def given_inputs(job_settings: Any) -> set[Key]:
    """Return the keys of the models, networks and masks that a job's settings name. The settings are JSON."""
    return set(re.findall(rf'"({INPUTS}/[0-9a-f]{{32}})"', json.dumps(job_settings)))


def job_type_name(job_settings: Any) -> str:
    """Return the name under which `JOB_TYPES` has the class of a job. Its settings are JSON."""
    return str(job_settings["type"].rpartition(":")[2])  # 0.1.0 and 0.2.0 put a module's path before it


def has_enough_scans(job_type: type[Job], scans: Catalogue) -> bool:
    """Return whether a job of this class can run on these scans. An evaluation needs a test scan."""
    return len(scans.rows("test") if job_type is EvaluationJob else scans) > 0


def check_resumable(job: Job, store: Store, job_id: str) -> None:
    """Raise JobError if an erasure has taken something that the job cannot do without."""
    if not has_enough_scans(type(job), job.scans):
        raise JobError(f"all the scans of job {job_id}, or all of its test scans, were erased")
    inputs = given_inputs(job.model_dump(mode="json"))
    if store.existing(inputs) != inputs:
        raise JobError(
            f"the store no longer has the model or another file that job {job_id} was given. `facegrid forget` "
            "erases a model that was trained on the person, or has thresholds from them. Train another model, and "
            "start a new job."
        )


def load_job(store: Store, job_id: str) -> Job:
    """Return the job that was registered under this id. Raises JobError if this installation cannot run it."""
    stored = store.read(record(REQUEST, job_id))
    name = job_type_name(stored.meta["job"])
    if name not in JOB_TYPES:
        raise JobError(f"this facegrid does not know jobs of the type {name}")
    try:
        return validated(JOB_TYPES[name], {**stored.meta["job"]["fields"], "scans": Catalogue.from_record(stored)})
    except InputError as error:
        raise JobError(f"this installation cannot read the job's settings: {error}") from error


def save_result(store: Store, job_id: str, result: JobResult) -> None:
    """Store the result of a job."""
    meta = {"data": result.data, "failures": result.failures}
    store.write(record(OUTCOME, job_id), meta=meta, made_from=result.keys, durable=True)


def load_result(store: Store, job_id: str) -> JobResult:
    """Return the stored result of a job, or raise LostError."""
    meta, keys, _ = store.header(record(OUTCOME, job_id))
    return JobResult(meta["data"], keys, tuple(Failure(*row) for row in meta["failures"]))


def read_failures(store: Store, job_id: str) -> list[Failure]:
    """Return the scans that failed in a job. The list is empty until the job has finished."""
    try:
        return list(load_result(store, job_id).failures)
    except LostError:
        return []


def fetch_result(job_id: str, settings: Settings, store: Store, out: Path | None) -> tuple[Job, JobResult]:
    """Return a finished job and its result, and write its files at `out` if that is given."""
    status = read_status(store, job_id).explained(store, settings)
    if status.state != "finished":
        raise JobError(f"job {job_id} has no results yet. It is {status.line()}")
    job = load_job(store, job_id)
    try:
        result = load_result(store, job_id)
        if out:
            with reserved(job, out):
                job.write_files(store, result, out)
    except LostError as error:
        store.delete(error.keys)
        raise JobError(f"{error}. `facegrid resume {job_id}` computes that again.") from error
    return job, result


@contextmanager
def reserved(job: Job, out: Path) -> Iterator[None]:
    """Keep other jobs from writing to `out`. Raises InputError if it cannot be written, or another job has it."""
    if job.output == "nothing":
        yield
        return
    from filelock import FileLock, Timeout

    file = out.with_name(f".{out.name}.lock") if job.output == "file" else out / ".facegrid.lock"
    lock = FileLock(file, blocking=False)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another job is writing to {out}. Wait for it to end, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"results cannot be written to {file.parent}: {error.strerror}") from error
    try:
        yield
    finally:
        with suppress(OSError):
            file.unlink()
        lock.release()


def _require_installed_stages(job: Job) -> None:
    for method in job.methods.values():
        for _, stage in method:
            if not stage.is_installed:
                raise InputError(
                    f"the stage {stage.kind} is not installed as a package, so a cluster's workers cannot load it. "
                    'Run the job on this machine with broker="", or give its package a `facegrid.methods` entry point.'
                )
