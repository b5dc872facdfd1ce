"""Correcting Flower's list of tasks. Flower knows only what workers tell it, and a dead worker tells it nothing."""

import asyncio
import time
from typing import Any

from celery import states
from tornado.ioloop import PeriodicCallback

from workers.broker import Broker
from workers.errors import BrokerError

_CHECK_SECONDS = 0.5
_GRACE_SECONDS = 3  # an event can be on its way, and workers announce themselves again after Redis restarts
_CAUSE = "Its worker died, or lost its connection. If the job still needs this task, it is sent again."


class LostTasks:
    """Gives the state LOST to each unfinished task that no living worker holds.

    Args:
        state: Flower's record of the workers and tasks, a `celery.events.state.State`.
        broker: it knows which workers are alive, and which tasks they hold.
    """

    def __init__(self, state: Any, broker: Broker) -> None:
        self._state = state
        self._broker = broker
        self._missing_since: dict[str, float] = {}
        self._last_outage = 0.0

    def start(self) -> None:
        """Check twice a second, while Flower's event loop runs."""
        PeriodicCallback(self._check, 1000 * _CHECK_SECONDS).start()

    async def _check(self) -> None:
        try:
            workers = await asyncio.to_thread(self._broker.alive, "worker")
            subscribed = await asyncio.to_thread(self._broker.subscribed, workers)
        except BrokerError:
            self._last_outage = time.monotonic()
            return
        now = time.monotonic()
        if now - self._last_outage < _GRACE_SECONDS:
            return
        # A killed worker's announcement lasts for 8 s. Its subscription ends at once, and Celery's heartbeat in 4 s.
        heard = {worker.hostname for worker in self._state.alive_workers()}
        workers = {name: facts for name, facts in workers.items() if name in subscribed or name in heard}
        missing = [task for task in self._state.tasks.values() if _is_missing(task, workers)]
        self._missing_since = {task.uuid: self._missing_since.get(task.uuid, now) for task in missing}
        for task in missing:
            is_dead = task.worker.hostname not in workers and task.worker.hostname not in heard
            if is_dead:
                task.worker.active = 0
            if is_dead or now - self._missing_since[task.uuid] > _GRACE_SECONDS:
                self._mark(task)

    def _mark(self, task: Any) -> None:
        """Celery takes an unknown event's name as the task's state. A real result still replaces it later."""
        event = {
            "type": "task-lost",
            "uuid": task.uuid,
            "hostname": task.worker.hostname,
            "timestamp": time.time(),
            "local_received": None,  # a time here would count as the worker's heartbeat
            "clock": task.clock,
            "exception": _CAUSE,
        }
        self._state.event(event)


def _is_missing(task: Any, workers: dict[str, Any]) -> bool:
    if task.state not in (states.RECEIVED, states.STARTED):
        return False
    facts = workers.get(task.worker.hostname)
    return facts is None or (task.state == states.STARTED and task.uuid not in facts["tickets"])
