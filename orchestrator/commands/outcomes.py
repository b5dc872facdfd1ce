"""Running a job in the foreground, and printing its result."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from orchestrator.jobs.driver import Driver
from orchestrator.jobs.records import JobMaker, connect, new_job, register
from orchestrator.printing import print_json
from orchestrator.progress import shown
from orchestrator.steps.result import JobResult
from orchestrator.workflows.job import Job
from workers.settings import Settings

_CAUSES_SHOWN = 20


def run_and_present(
    make_job: JobMaker,
    out: Path,
    settings: Settings,
    concurrency: int | None = None,
    as_json: bool = False,
) -> None:
    """Do what `run_job` does, and print the job's result."""
    job, result = run_job(make_job, out, settings, concurrency)
    present(job, result, out, as_json)


def run_job(make_job: JobMaker, out: Path, settings: Settings, concurrency: int | None = None) -> tuple[Job, JobResult]:
    """Make a job, run it while its progress is shown, write its files at `out`, and return it with its result."""
    settings = replace(settings, concurrency=concurrency)
    store = connect(settings)
    with shown() as tracker:
        job = new_job(make_job, settings, store, tracker)
        print_notes(job)
        status = register(job, settings, store, out)
        print(f"Job {status.id}: {job.title}, {len(job.scans):,} scans", file=sys.stderr)
        with resumable(status.id):
            result = Driver(status, settings, store, tracker).run(job)
    return job, result


def print_notes(job: Job) -> None:
    """Print what was assumed in opening the job's scans."""
    for note in job.scans.database.notes:
        print(note, file=sys.stderr)


def present(job: Job, result: JobResult, out: Path | None, as_json: bool) -> None:
    """Print a job's result, for people or as JSON. `out` is where its files were written, if they were."""
    if result.failures:
        _print_failures(result, out if job.output == "folder" else None)
    if as_json:
        print_json(job.to_json(result))
        return
    job.show(result.data)
    if out and job.output != "nothing":
        print(f"Report: {out / 'report.html'}" if (out / "report.html").exists() else f"Written to {out}")


def _print_failures(result: JobResult, folder: Path | None) -> None:
    """Say how many scans failed. The first causes are listed, unless failures.csv in the `folder` has them."""
    count = f"{result.failed_scans:,} scan(s) failed"
    if folder:
        print(f"{count}; {folder / 'failures.csv'} has the causes", file=sys.stderr)
        return
    print(count, file=sys.stderr)
    for failure in result.failures[:_CAUSES_SHOWN]:
        print(f"  {failure.path}: {failure.cause}", file=sys.stderr)
    if len(result.failures) > _CAUSES_SHOWN:
        print(f"  Only the first {_CAUSES_SHOWN} causes are shown.", file=sys.stderr)


@contextmanager
def resumable(job: str) -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, and after either, say how to continue the job with this id."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        print(f"\nStopped. The same command, or `facegrid resume {job}`, continues the job.", file=sys.stderr)
        raise
