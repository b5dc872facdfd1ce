"""The Celery engine. It reports as lost whatever is neither in a queue nor held by a living worker."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kombu.exceptions import KombuError
from redis import RedisError

from workers.app import TASK_NAME, make_app, own_queue, queue_name
from workers.broker import VERSION, Broker, worker_trouble
from workers.engine import Engine, Report, order_for
from workers.errors import BrokerError
from workers.routing import Router
from workers.settings import Settings

if TYPE_CHECKING:
    from tasks.task import Task

_AUDIT_SECONDS = 1.5
_UNSEEN_AUDITS = 3  # a task is out of sight for a moment between the queue and a worker, and after Redis restarts
_SUBJECT_CHARACTERS = 4000


@dataclass
class _Sent:
    """A task that has been sent and has no report yet."""

    queue: str
    worker: str = ""  # set if the task went to this worker's own queue
    holder: str = ""  # the worker that last announced that it has the task
    unseen: int = 0  # audits in a row that found it neither in a queue nor with a worker


class CeleryEngine(Engine):
    """Runs one job's tasks on the cluster's workers.

    Args:
        settings: they name the broker.
        job: the job's id.
        token: the token that has the right to drive the job (see `Broker.hold`).
    """

    def __init__(self, settings: Settings, job: str, token: str) -> None:
        self.slots = 0
        self._job, self._token = job, token
        self._app = make_app(settings)
        self._broker = Broker(settings)
        self._router = Router(job)
        self._producer: Any = None
        self._sent: dict[str, _Sent] = {}
        self._unsent: list[Report] = []
        self._has_failed = False
        self._trouble = ""
        self._audited = 0.0
        with suppress(BrokerError):
            self._audit()

    def send(self, ticket: str, task: "Task", seconds: float) -> None:
        """Queue a task under its ticket, to be killed if it gives no sign of life for `seconds`."""
        sent = _Sent(task.queue)
        if task.queue == "scans" and self._router.is_needed:
            worker = self._router.choose(ticket, Counter(each.worker or each.holder for each in self._sent.values()))
            if worker is None:
                self._unsent.append(Report(ticket, "deferred"))
                return
            sent.worker = worker
        if not self._has_failed:  # after one failure, do not wait for a timeout for each task
            try:
                self._publish(ticket, task, seconds, sent.worker)
                self._sent[ticket] = sent
                return
            except (KombuError, RedisError, OSError, BrokerError):
                self._has_failed = True
                self.close()
        self._unsent.append(Report(ticket, "deferred", f"Redis at {self._broker.address} takes no tasks"))

    def reports(self, timeout: float) -> list[Report]:
        """Return the reports that have come in, and one for each lost task. Wait up to `timeout` seconds."""
        found, self._unsent = self._unsent, []
        self._has_failed = False
        try:
            found += map(self._router.take_in, self._broker.reports(self._token, timeout))
            for report in found:
                self._sent.pop(report.ticket, None)
            if time.monotonic() - self._audited > _AUDIT_SECONDS:
                found += self._audit()
        except BrokerError as error:
            self._trouble = str(error)
            for sent in self._sent.values():
                sent.holder = ""  # its worker's silence now says nothing against the task
            time.sleep(timeout)
        return found

    def trouble(self) -> str:
        """Return why tasks are not running, or "" if they are."""
        return self._trouble or self._router.trouble()

    def warning(self) -> str:
        """Return a sentence that names the workers that cannot read the job's scans, or "" if all can."""
        return self._router.warning()

    def close(self) -> None:
        """Close the connection. Workers drop the remaining tasks when the token no longer holds the job."""
        producer, self._producer = self._producer, None
        if producer:
            producer.connection.collect()

    def _publish(self, ticket: str, task: "Task", seconds: float, worker: str) -> None:
        queue = queue_name(own_queue(worker) if worker else task.queue)
        if self._producer is None:
            connection = self._app.connection_for_write()
            connection.ensure_connection(max_retries=0)
            self._producer = self._app.amqp.Producer(connection, auto_declare=False)
        self._app.send_task(
            TASK_NAME,
            args=[order_for(ticket, task, seconds) | {"job": self._job, "token": self._token}],
            task_id=ticket,
            queue=queue,
            producer=self._producer,
            ignore_result=True,
            shadow=task.name,
            argsrepr=task.subject()[:_SUBJECT_CHARACTERS],
            kwargsrepr=self._job,
        )
        if worker:  # nobody would ever empty the queue of a worker that dies
            self._broker.expire(queue)

    def _audit(self) -> list[Report]:
        """Count the workers' processes, and report each task that nobody has had for several audits."""
        self._audited = time.monotonic()
        queues = {sent.queue for sent in self._sent.values()}
        queued = {ticket for queue in queues for ticket in self._broker.queued(queue_name(queue))}
        workers = self._broker.alive("worker")
        for worker in workers.keys() & {sent.worker for sent in self._sent.values()}:
            self._broker.expire(queue_name(own_queue(worker)))
            queued |= self._broker.queued(queue_name(own_queue(worker)))
        self._router.update(workers)
        self.slots = sum(facts["slots"] for facts in workers.values() if facts["version"] == VERSION)
        self._trouble = worker_trouble(workers, queues) if queues else ""
        holders = {ticket: name for name, facts in workers.items() for ticket in facts["tickets"]}
        lost = []
        for ticket, sent in list(self._sent.items()):
            sent.holder = holders.get(ticket, sent.holder)
            sent.unseen = 0 if ticket in queued or ticket in holders else sent.unseen + 1
            if sent.unseen >= _UNSEEN_AUDITS:
                del self._sent[ticket]
                if sent.holder and sent.holder not in workers:
                    lost.append(Report(ticket, "crashed", f"{sent.holder} died or was cut off while running it"))
                else:
                    lost.append(Report(ticket, "deferred"))
        return lost
