"""One round of tasks on an engine: a limited number are in flight, and those that fail are sent again."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from orchestrator.progress import Progress
from storage.epochs import GuardedStore
from storage.keys import Key
from storage.store import Store
from tasks.task import Task
from workers.engine import Engine, Report
from workers.errors import JobError

log = logging.getLogger(__name__)

TRIES = 3
_DEFERRAL_SECONDS = 1.0
_REPORT_SECONDS = 0.25  # the longest wait for a report, and so for a job to stop


class Batch(NamedTuple):
    """The numbers of the `items` that one task works on, and how many `crashes` they have had."""

    items: Sequence[int]
    crashes: int = 0


def most_in_flight(engine: Engine) -> int:
    """Return how many tasks a job keeps in the engine's queue. All jobs keep as many, so they share the workers."""
    return 2 * max(engine.slots, 1)


@dataclass
class Round:
    """The tasks of one stage. Call `advance` until it returns False.

    Attributes:
        engine: runs the tasks.
        store: if it is guarded, the tasks write in its epoch.
        batches: those that have not been sent yet.
        task_for: returns the task for a batch's items.
        seconds: how long a task may give no sign of life.
        progress: counts the items that are done or given up.
        on_done: is called with the items of each task that is done, and the task's text.
        give_up: is called with an item that has crashed TRIES times, and the cause.
        lost: the inputs that tasks found missing or damaged. Their tasks are not sent again.
    """

    engine: Engine
    store: Store
    batches: Iterator[Batch]
    task_for: Callable[[Sequence[int]], Task]
    seconds: float
    progress: Progress
    on_done: Callable[[Sequence[int], str], None]
    give_up: Callable[[int, str], None]
    lost: list[Key] = field(default_factory=list, init=False)
    _in_flight: dict[str, Batch] = field(default_factory=dict, init=False)  # by ticket
    _again: deque[Batch] = field(default_factory=deque, init=False)
    _deferred: deque[tuple[float, Batch]] = field(default_factory=deque, init=False)  # each with the time it is due
    _cause_of_deferral: str = field(default="", init=False)

    def advance(self) -> bool:
        """Send tasks, wait a moment for reports, and act on them. Return False if nothing was left to do.

        Raises:
            JobError: no task can succeed until somebody acts.
            ErasedError: an erasure has begun.
        """
        self._send()
        if not (self._in_flight or self._deferred):
            return False
        for report in self.engine.reports(timeout=_REPORT_SECONDS):
            if report.ticket in self._in_flight:  # otherwise a duplicate, or a straggler that was sent again
                self._act_on(report, self._in_flight.pop(report.ticket))
        self.progress.trouble = self.engine.trouble() or self._cause_of_deferral
        return True

    def _send(self) -> None:
        while self._deferred and self._deferred[0][0] <= time.monotonic():
            _, batch = self._deferred.popleft()
            self._again.append(batch)
        while len(self._in_flight) + len(self._deferred) < most_in_flight(self.engine):
            following = self._again.popleft() if self._again else next(self.batches, None)
            if following is None:
                return
            task = self.task_for(following.items)
            if isinstance(self.store, GuardedStore):
                task = task.model_copy(update={"epoch": self.store.epoch})
            ticket = str(uuid4())
            self._in_flight[ticket] = following
            self.engine.send(ticket, task, self.seconds)

    def _act_on(self, report: Report, batch: Batch) -> None:
        match report.result:
            case "done":
                self._cause_of_deferral = ""
                self.progress.done += len(batch.items)
                self.on_done(batch.items, report.text)
            case "crashed":
                self._after_crash(batch, report.text)
            case "deferred" | "refused":
                if isinstance(self.store, GuardedStore):
                    self.store.check()  # after an erasure, sending the task again would never help
                self._cause_of_deferral = report.text or self._cause_of_deferral
                self._deferred.append((time.monotonic() + _DEFERRAL_SECONDS, batch))
            case "lost-input":
                self.lost += report.keys
            case "unseen-file" | "removed-file":  # the engine has no other machine to try
                advice = "Put it back and resume the job, or start a new job."
                raise JobError(f"a file can no longer be read: {report.text}. {advice}")
            case _:
                raise JobError(report.text)

    def _after_crash(self, batch: Batch, cause: str) -> None:
        crashes = batch.crashes + 1
        if crashes < TRIES:
            log.info("trying %d %s again: %s", len(batch.items), self.progress.unit, cause)
            self._again.extend(Batch([item], crashes) for item in batch.items)  # alone, to spare the others
        else:
            self.give_up(batch.items[0], cause)
            self.progress.done += 1
