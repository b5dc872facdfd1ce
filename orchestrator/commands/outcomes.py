"""What the commands that wait for a job print at its end."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from orchestrator.jobs import control
from orchestrator.jobs.job import Results
from orchestrator.jobs.request import Request
from orchestrator.printing import print_json
from orchestrator.progress import Tracker, shown
from storage.store import Store
from workers.settings import Settings

_CAUSES_SHOWN = 20


def run_and_present(
    ask: Callable[[Settings, Store, Tracker], Request],
    out: Path,
    settings: Settings,
    concurrency: int | None = None,
    as_json: bool = False,
) -> None:
    settings = replace(settings, concurrency=concurrency)
    store = settings.open_store()
    control.check_broker(settings)
    with shown() as tracker:
        request = ask(settings, store, tracker)
        print_notes(request)
        status = control.register(request, settings, store, out)
        print(f"Job {status.id}: {request.title}, {len(request.scans):,} scans", file=sys.stderr)
        with resumable(status.id):
            results = control.run(status, settings, store, tracker, (request.job, request.scans))
    present(results, out, as_json)


def print_notes(request: Request) -> None:
    for note in request.scans.database.notes:
        print(note, file=sys.stderr)


def present(results: Results, out: Path | None, as_json: bool) -> None:
    if results.failures:
        causes = "".join(f"\n  {each.path}: {each.cause}" for each in results.failures[:_CAUSES_SHOWN])
        where = f"; {out / 'failures.csv'} has the causes" if out and results.job.output == "folder" else causes
        print(f"{results.failed_scans:,} scan(s) failed{where}", file=sys.stderr)
    if as_json:
        print_json(results.summary())
        return
    results.job.show(results.outcome.data)
    if out and results.job.output != "nothing":
        print(f"Report: {out / 'report.html'}" if (out / "report.html").exists() else f"Written to {out}")


@contextmanager
def resumable(job: str) -> Iterator[None]:
    """Treats SIGTERM as Ctrl-C, and says how to carry on."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        print(f"\nStopped. The same command, or `facegrid resume {job}`, carries on.", file=sys.stderr)
        raise
