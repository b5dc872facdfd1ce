"""Running a job's tasks, one round after another. What is stored already is skipped."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from threading import Event

import numpy as np

from facegrid.arrays import Array
from orchestrator.progress import Progress, Tracker
from orchestrator.rounds import TRIES, Batch, Round, most_in_flight
from storage.errors import LostError
from storage.store import Store
from tasks.task import Task
from workers.engine import Engine
from workers.errors import JobError

_USUAL_BATCH = 64  # a second of the fastest method, against a few milliseconds of dispatch
_SMALLEST_BATCH, _LARGEST_BATCH = 4, 256
_AGGREGATE_SECONDS = 6 * 3600.0


class StoppedError(Exception):
    """The runner's `stop` was set, so the round did not finish."""


@dataclass
class Runner:
    """Runs a job's tasks. Each call returns when the outputs of its whole round are in the store.

    Attributes:
        store: holds the tasks' inputs and outputs. If it is guarded, so are the tasks, and a round may raise
            ErasedError.
        engine: carries the tasks to the processes that run them.
        scan_seconds: how long one stage may take on one scan before it counts as hung.
        tracker: is told the progress.
        stop: set it to end the current round with StoppedError.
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
        """As `run`, for tasks that are too large to keep. Each of the `makers` returns a task when it is needed."""
        by_outputs = {tuple(make().outputs()): make for make in makers}
        stored = self.store.existing(key for outputs in by_outputs for key in outputs)
        wanted = [make for outputs, make in by_outputs.items() if not stored.issuperset(outputs)]

        def give_up(index: int, cause: str) -> None:
            task = wanted[index]()
            raise JobError(f"the task `{task.name} {task.subject()}` failed {TRIES} times: {cause}")

        round_ = Round(
            self.engine,
            self.store,
            batches=(Batch([index]) for index in range(len(wanted))),
            task_for=lambda indices: wanted[indices[0]](),
            seconds=_AGGREGATE_SECONDS,
            progress=self._begin(stage, "tasks", len(wanted), reused=len(by_outputs) - len(wanted)),
            on_done=lambda indices, _: self._count(stage, indices),
            give_up=give_up,
        )
        self._complete(round_)

    def run_scans(
        self,
        stage: str,
        rows: Array,
        task_for: Callable[[Array], Task],
        *,
        purpose: Hashable = "",
        reused: int = 0,
        texts: list[tuple[Array, str]] | None = None,
    ) -> dict[int, str]:
        """Run a per-scan task for each batch of the rows. A scan that crashes three times is set aside.

        Args:
            stage: names the round in the progress.
            rows: the scans' numbers.
            task_for: returns the task for some of those numbers.
            purpose: a scan that was set aside is not tried again for the same purpose.
            reused: how many other scans were found in the store, for the progress.
            texts: if given, gets each finished batch's numbers and the text that its task returned.

        Returns:
            The cause for each row that is set aside.
        """
        set_aside = self._set_aside.setdefault(purpose, {})
        wanted = rows[~np.isin(rows, list(set_aside))]

        def give_up(index: int, cause: str) -> None:
            set_aside[int(wanted[index])] = f"set aside after {TRIES} tries: {cause}"

        def on_done(indices: Sequence[int], text: str) -> None:
            self._count(stage, indices)
            if texts is not None:
                texts.append((wanted[indices], text))

        round_ = Round(
            self.engine,
            self.store,
            batches=self._batches(len(wanted)),
            task_for=lambda indices: task_for(wanted[indices]),
            seconds=self.scan_seconds,
            progress=self._begin(stage, "scans", len(wanted), reused),
            on_done=on_done,
            give_up=give_up,
        )
        self._complete(round_)
        return {row: set_aside[row] for row in rows[np.isin(rows, list(set_aside))].tolist()}

    def _begin(self, stage: str, unit: str, wanted: int, reused: int) -> Progress:
        if self.stop.is_set():
            raise StoppedError
        return self.tracker.begin(stage, unit, wanted, reused)

    def _batches(self, count: int) -> Iterator[Batch]:
        """A large cluster gets larger batches, to send fewer messages. The last are small, so that all end together."""
        start = 0
        while start < count:
            full = min(max(self.engine.slots, _USUAL_BATCH), _LARGEST_BATCH)
            size = min(max((count - start) // most_in_flight(self.engine), _SMALLEST_BATCH), full)
            yield Batch(range(start, min(start + size, count)))
            start += size

    def _count(self, stage: str, items: Sequence[int]) -> None:
        self.computed[stage] = self.computed.get(stage, 0) + len(items)

    def _complete(self, round_: Round) -> None:
        while not self.stop.is_set():
            if not round_.advance():
                stage, started = round_.progress.stage, round_.progress.started
                self.seconds[stage] = self.seconds.get(stage, 0) + time.time() - started
                if round_.lost:
                    raise LostError(*round_.lost)
                return
        raise StoppedError
