"""The scheduling loop: a round of tasks, a bounded window of them in flight, and the retries. It knows no faces."""

import logging
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Event
from uuid import uuid4

import numpy as np

from facegrid.arrays import Array
from orchestrator.progress import Tracker
from storage.errors import LostError
from storage.keys import Key
from storage.store import Store
from tasks.task import Task
from workers.engine import Engine, Report
from workers.errors import JobError

log = logging.getLogger(__name__)

TRIES = 3
_USUAL_BATCH = 64  # a second of the fastest method, against a few milliseconds of dispatch
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 256
_AGGREGATE_SECONDS = 6 * 3600.0
_DEFERRAL_SECONDS = 1.0


class StoppedError(Exception):
    """Somebody set the runner's `stop`."""


@dataclass
class _Batch:
    items: Sequence[int]
    crashes: int = 0


@dataclass
class Runner:
    """What a plan is given. Each call is a barrier: it returns when its whole round is in the store.

    A plan may be started again from the top at any moment, so it keeps nothing but what is in the store.

    Attributes:
        seconds: the wall time so far, by stage.
        computed: how many scans or tasks were computed rather than found, by stage.
    """

    store: Store
    engine: Engine
    scan_seconds: float
    tracker: Tracker = field(default_factory=Tracker)
    stop: Event = field(default_factory=Event)
    seconds: dict[str, float] = field(default_factory=dict)
    computed: dict[str, int] = field(default_factory=dict)
    _set_aside: dict[Hashable, dict[int, str]] = field(default_factory=dict)  # not stored: the next job tries again

    def run(self, stage: str, tasks: Iterable[Task]) -> None:
        """Run the tasks whose outputs are not all stored, in order. One that crashes three times ends the job."""
        self.run_made(stage, (partial(lambda task: task, task) for task in tasks))

    def run_made(self, stage: str, makers: Iterable[Callable[[], Task]]) -> None:
        """As `run`, for tasks that are too large to keep. Each is made whenever it is needed."""
        by_outputs = {tuple(make().outputs()): make for make in makers}
        stored = self.store.existing(key for outputs in by_outputs for key in outputs)
        wanted = [make for outputs, make in by_outputs.items() if not stored.issuperset(outputs)]

        def give_up(index: int, cause: str) -> None:
            task = wanted[index]()
            raise JobError(f"the task `{task.name} {task.subject()}` failed {TRIES} times: {cause}")

        self._begin(stage, "tasks", len(wanted), reused=len(by_outputs) - len(wanted))
        batches = (_Batch([index]) for index in range(len(wanted)))
        self._round(batches, lambda indices: wanted[indices[0]](), _AGGREGATE_SECONDS, give_up)

    def run_scans(
        self, stage: str, rows: Array, task_for: Callable[[Array], Task], *, purpose: Hashable = "", reused: int = 0
    ) -> dict[int, str]:
        """Run a task for each batch of the rows. Returns those that are set aside for this purpose, with the cause."""
        set_aside = self._set_aside.setdefault(purpose, {})
        wanted = rows[~np.isin(rows, list(set_aside))]

        def give_up(index: int, cause: str) -> None:
            set_aside[int(wanted[index])] = f"set aside after {TRIES} tries: {cause}"

        self._begin(stage, "scans", len(wanted), reused)
        self._round(self._batches(len(wanted)), lambda batch: task_for(wanted[batch]), self.scan_seconds, give_up)
        return {row: set_aside[row] for row in rows[np.isin(rows, list(set_aside))].tolist()}

    def _begin(self, stage: str, unit: str, wanted: int, reused: int) -> None:
        if self.stop.is_set():
            raise StoppedError
        self.tracker.begin(stage, unit, wanted, reused)

    def _batches(self, count: int) -> Iterator[_Batch]:
        """Larger for a large cluster, to send fewer messages. Smaller towards the end, so that all finish together."""
        start = 0
        while start < count:
            full = min(max(self.engine.slots, _USUAL_BATCH), _LARGEST_BATCH)
            size = min(max((count - start) // self._window(), _SMALLEST_BATCH), full)
            yield _Batch(range(start, min(start + size, count)))
            start += size

    def _window(self) -> int:
        """Every job keeps this many tasks in one first-come queue, which is what shares the workers fairly."""
        return 2 * max(self.engine.slots, 1)

    def _round(
        self,
        fresh: Iterator[_Batch],
        task_for: Callable[[Sequence[int]], Task],
        seconds: float,
        give_up: Callable[[int, str], None],
    ) -> None:
        progress, deferral = self.tracker.now, ""
        flying: dict[str, _Batch] = {}
        again: deque[_Batch] = deque()
        deferred: deque[tuple[float, _Batch]] = deque()
        lost: list[Key] = []

        def settle(batch: _Batch, report: Report) -> None:
            nonlocal deferral
            if report.result == "fatal":
                raise JobError(report.text)
            if report.result in ("deferred", "refused"):
                deferral = report.text or deferral
                deferred.append((time.monotonic() + _DEFERRAL_SECONDS, batch))
            elif report.result == "lost-input":
                lost.extend(report.keys)
            elif report.result == "done":
                deferral = ""
                progress.done += len(batch.items)
                self.computed[progress.stage] = self.computed.get(progress.stage, 0) + len(batch.items)
            elif batch.crashes + 1 < TRIES:
                log.info("trying %d %s again: %s", len(batch.items), progress.unit, report.text)
                again.extend(_Batch([item], batch.crashes + 1) for item in batch.items)  # alone, to spare the others
            else:
                give_up(batch.items[0], report.text)
                progress.done += 1

        while not self.stop.is_set():
            while deferred and deferred[0][0] <= time.monotonic():
                again.append(deferred.popleft()[1])
            while len(flying) + len(deferred) < self._window():
                if (batch := again.popleft() if again else next(fresh, None)) is None:
                    break
                flying[ticket := str(uuid4())] = batch
                self.engine.send(ticket, task_for(batch.items), seconds)
            if not (flying or deferred):
                self.seconds[progress.stage] = self.seconds.get(progress.stage, 0) + time.time() - progress.started
                if lost:
                    raise LostError(*lost)
                return
            for report in self.engine.reports(timeout=0.25):
                if report.ticket in flying:  # otherwise a duplicate, or a straggler that was sent again
                    settle(flying.pop(report.ticket), report)
            progress.trouble = self.engine.trouble() or deferral
        raise StoppedError
