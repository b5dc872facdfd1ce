"""A Celery worker. Each of its threads hands tasks to one child process, as the local engine does."""

import logging
import os
import socket
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from queue import SimpleQueue
from threading import Lock
from typing import Any

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down

from storage.errors import StoreError
from workers.app import TASK_NAME, make_app, own_queue, queue_name
from workers.broker import HEARTBEAT_SECONDS, SILENCE_SECONDS, VERSION, Broker
from workers.engine import Report
from workers.errors import BrokerError, JobError
from workers.settings import Settings
from workers.slot import Slot
from workers.ticker import every

log = logging.getLogger(__name__)

_RESULT_CHARACTERS = 32_000  # enough for the cause of each scan's failure in one task
_DROPPED = "dropped, because its job was stopped or taken over"


class TaskFailed(Exception):
    """Marks the task as failed in Flower. The orchestrator has been told already."""

    def __repr__(self) -> str:
        return str(self)  # Flower shows this


@dataclass
class _Result:
    """A task's text, which Flower shows without quotation marks."""

    text: str

    def __repr__(self) -> str:
        return self.text  # Flower shows this


@dataclass
class _Held:
    """A task that this worker has taken. `wanted_at` is when its driver was last seen to hold the job."""

    order: dict[str, Any]
    slot: Slot
    wanted_at: float = field(default_factory=time.monotonic)
    is_dropped: bool = False


class Worker:
    """A process that takes tasks from the broker, and runs each in a child process.

    Args:
        settings: they name the broker and the store.
        concurrency: how many tasks run at once.
        queues: "scans", "aggregate" or both.
        name: by default it is made from the process's id and the host's name.
    """

    def __init__(self, settings: Settings, concurrency: int, queues: Sequence[str], name: str | None = None) -> None:
        self.name = name or f"worker-{os.getpid()}@{socket.gethostname()}"
        self._settings = settings
        self._broker = Broker(settings)
        self._store = settings.open_store()
        self._queues = list(queues)
        self._slots = [Slot(settings, for_broker=True) for _ in range(concurrency)]
        self._idle: SimpleQueue[Slot] = SimpleQueue()
        self._held: dict[Slot, _Held] = {}
        self._announcing = Lock()
        self._asked_to_stop = False

    def serve(self) -> None:
        """Run tasks until SIGTERM or Ctrl-C, and then finish those that have started.

        Raises:
            JobError: the worker stopped because of an error, so that the program's exit code is not 0.
        """
        worker_shutting_down.connect(self._note_signal)
        warnings.simplefilter("ignore", SecurityWarning)  # about pickles run as root, and only JSON is accepted
        app = make_app(self._settings)
        app.task(name=TASK_NAME, throws=(TaskFailed,), shared=False, resultrepr_maxsize=_RESULT_CHARACTERS)(self._take)
        for slot in self._slots:
            slot.start()
            self._idle.put(slot)
        log.info("%s takes %s tasks, %d at a time", self.name, " and ".join(self._queues), len(self._slots))
        celery = app.Worker(
            hostname=self.name,
            pool="threads",
            concurrency=len(self._slots),
            queues=[queue_name(queue) for queue in [*self._queues, own_queue(self.name)]],
            without_gossip=True,
            without_mingle=True,
            loglevel="WARNING",
            redirect_stdouts=False,
            quiet=True,
        )
        try:
            with every(HEARTBEAT_SECONDS, self._heartbeat):
                self._announce()
                celery.start()
        finally:
            for slot in self._slots:
                slot.kill()
            with suppress(BrokerError):
                self._broker.withdraw("worker", self.name)
        if celery.exitcode and not self._asked_to_stop:  # Celery logs a crash and returns, as it does after Ctrl-C
            self._broker.check()
            raise JobError(f"{self.name} stopped because of the error above")

    def _note_signal(self, **_: Any) -> None:
        self._asked_to_stop = True

    def _take(self, order: dict[str, Any]) -> _Result:
        """The one Celery task: run an order in an idle child, and send its report to the job's driver."""
        slot = self._idle.get()
        held = self._held[slot] = _Held(order, slot)
        try:
            self._announce()
            report = self._refusal(order) or slot.run(order)
            self._deliver(order["token"], report._replace(worker=self.name))
        finally:
            del self._held[slot]
            self._idle.put(slot)
        if report.result == "done":
            return _Result(report.text)
        cause = _DROPPED if held.is_dropped else report.text
        if report.result in ("unseen-file", "removed-file"):
            cause = f"{self.name} cannot read {cause}. It leaves this job's scans to other workers."
        log.warning("job %s: %s", order["job"], cause)
        raise TaskFailed(cause)

    def _refusal(self, order: dict[str, Any]) -> Report | None:
        try:
            if self._broker.holder(order["job"]) != order["token"]:
                return Report(order["ticket"], "deferred", _DROPPED)
            if not self._store.exists(f"jobs/{order['job']}"):
                return Report(order["ticket"], "refused", f"{self.name} uses another store, {self._store.location}")
        except (BrokerError, StoreError) as error:
            return Report(order["ticket"], "deferred", f"{self.name}: {error}")
        return None

    def _deliver(self, token: str, report: Report) -> None:
        """If the report never gets through, the orchestrator sees that nobody holds the task, and sends it again."""
        for _ in range(SILENCE_SECONDS):
            with suppress(BrokerError):
                return self._broker.report(token, report)
            time.sleep(1)
        return None

    def _heartbeat(self) -> None:
        """Announce this worker, and kill the tasks whose job has had another driver, or none, for three heartbeats."""
        self._announce()
        holder = cache(self._broker.holder)
        with suppress(BrokerError):
            for held in list(self._held.values()):
                if holder(held.order["job"]) == held.order["token"]:
                    held.wanted_at = time.monotonic()
                elif time.monotonic() - held.wanted_at > 3 * HEARTBEAT_SECONDS and self._held.get(held.slot) is held:
                    held.is_dropped = True
                    held.slot.kill()
        with suppress(BrokerError):
            self._broker.stay_subscribed(self.name)

    def _announce(self) -> None:
        with self._announcing, suppress(BrokerError):
            facts = {"version": VERSION, "slots": len(self._slots), "queues": self._queues}
            tickets = {held.order["ticket"]: held.order["job"] for held in list(self._held.values())}
            self._broker.announce("worker", self.name, facts | {"store": self._store.location, "tickets": tickets})
