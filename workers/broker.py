"""What Redis holds beside Celery's queues: who is alive, who drives which job, and tasks' reports.

All of it expires, and is written again within a second or two, so Redis may restart empty at any time.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Literal, TypeAlias
from urllib.parse import urlsplit
from uuid import uuid4

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from facegrid.errors import InputError
from workers.engine import Report
from workers.errors import BrokerError, BrokerRefusedError
from workers.settings import Settings

Role: TypeAlias = Literal["worker", "scheduler"]

VERSION = version("facegrid")
QUEUES = ("scans", "aggregate")
HEARTBEAT_SECONDS = 1.0
SILENCE_SECONDS = 8  # after this long without a heartbeat, a process counts as dead
SOCKET_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 3, "socket_keepalive": True}
_REPORT_SECONDS = 600
_NOTE_SECONDS = 7 * 24 * 3600
_NEEDED_RIGHTS = "~* &* +@all -@dangerous +info"
_HOLD = """local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])
return 1"""
_SIGNS_OF_AN_OLD_REDIS = ("unknown command", "syntax error", "wrong number of arguments", "not an integer")
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


def tls_options(settings: Settings) -> dict[str, Any]:
    """Return the Redis client's TLS options, if the broker uses TLS. By itself, Celery checks no certificate."""
    if not settings.require_broker().startswith("rediss://"):
        return {}
    import ssl

    ca_file = settings.credentials.ca_file
    return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True, "ssl_ca_certs": ca_file}


def worker_trouble(workers: Mapping[str, Any], queues: Collection[str]) -> str:
    """Return why tasks would wait, or "" if they would not.

    Args:
        workers: what `Broker.alive("worker")` returns.
        queues: the queues that the tasks are in.
    """
    usable = [facts for facts in workers.values() if facts["version"] == VERSION]
    if not usable:
        others = ", ".join(sorted({facts["version"] for facts in workers.values()}))
        why = f"no worker of version {VERSION} is alive, only of {others}" if others else "no worker is alive"
        return f"{why}; start one with `facegrid worker`"
    for queue in sorted(queues):
        if not any(queue in facts["queues"] for facts in usable):
            return f"no worker that takes {queue} tasks is alive; start one with `facegrid worker --only {queue}`"
    return ""


class Broker:
    """A connection to the Redis that the settings name. Threads may share it.

    Every method raises BrokerError while Redis cannot be used.

    Attributes:
        address: Redis's URL without the password, for messages.
    """

    def __init__(self, settings: Settings) -> None:
        url = settings.require_broker()
        try:
            parts = urlsplit(url)
            self.address = f"{parts.scheme}://{parts.hostname}:{parts.port or 6379}"
            options = {"retry": Retry(NoBackoff(), 1), **SOCKET_OPTIONS, **tls_options(settings)}
            options["encoding_errors"] = "surrogatepass"  # a note can name a file whose name is not valid UTF-8
            self._redis: Any = redis.Redis.from_url(url, decode_responses=True, **options)
        except ValueError:  # whose text may quote the password
            advice = "write it as redis://:PASSWORD@HOST:PORT/0, with any / # ? or @ in the password %-encoded"
            raise InputError(f"FACEGRID_BROKER is not a valid URL; {advice}") from None
        self._subscription = self._redis.pubsub()  # it connects when it is first used

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """Return a context that gives the Redis client, and that turns the client's errors into BrokerError."""
        try:
            yield self._redis
        except redis.RedisError as error:
            raise _for_the_user(error, f"Redis at {self.address}") from None

    def check(self) -> None:
        """Raise BrokerError unless Redis does everything that a job needs.

        PING proves little, so this tries each sort of command, key and channel that Celery or facegrid uses.
        """
        name = f"check-{uuid4().hex}"
        self.hold(name, name)
        self.release(name, name)
        self.report(name, Report(name, "done"))
        self.reports(name, timeout=1)
        with self.connected() as client:
            client.hlen("unacked")
            client.zrange("unacked_index", 0, 0, byscore=True)  # Celery sends this, and Redis knows it from 6.2
            client.scard("_kombu.binding.celery")
            client.llen(f"facegrid-{VERSION}.{QUEUES[0]}")
            client.publish(f"facegrid.{name}", "")
            with client.pubsub() as channels:
                channels.psubscribe(f"facegrid.{name}.*")
                channels.get_message(timeout=SOCKET_OPTIONS["socket_timeout"])

    def announce(self, role: Role, name: str, facts: dict[str, Any]) -> None:
        """Record for SILENCE_SECONDS that the process of this name is alive, with facts that JSON can hold."""
        with self.connected() as client, client.pipeline() as commands:
            commands.set(f"facegrid:{role}:{name}", json.dumps(facts), ex=SILENCE_SECONDS)
            commands.sadd(f"facegrid:{role}s", name).execute()

    def withdraw(self, role: Role, name: str) -> None:
        """Record that the process of this name has stopped."""
        with self.connected() as client:
            client.delete(f"facegrid:{role}:{name}")

    def alive(self, role: Role) -> dict[str, Any]:
        """Return the facts that each living process of this role last announced, by its name."""
        with self.connected() as client:
            names = sorted(client.smembers(f"facegrid:{role}s"))
            keys = [f"facegrid:{role}:{name}" for name in names]
            announcements = client.mget(keys) if keys else []
            found = dict(zip(names, announcements, strict=True))
            dead = [name for name, facts in found.items() if facts is None]
            if dead:
                client.srem(f"facegrid:{role}s", *dead)
        return {name: json.loads(facts) for name, facts in found.items() if facts}

    def stay_subscribed(self, worker: str) -> None:
        """Subscribe to the channel of the worker with this name, on which nothing is sent. Only one thread may call it.

        Redis ends the subscription as soon as the process dies, and keeps it while the process is only slow.
        """
        with self.connected():
            self._subscription.subscribe(f"facegrid.worker.{worker}")
            while self._subscription.get_message():  # Redis confirms each request
                pass

    def subscribed(self, workers: Collection[str]) -> set[str]:
        """Return those of the workers' names that still have the subscription from `stay_subscribed`."""
        with self.connected() as client:
            counts = client.pubsub_numsub(*(f"facegrid.worker.{worker}" for worker in workers))
        return {worker for worker, (_, count) in zip(workers, counts, strict=True) if count}

    def trouble(self) -> str:
        """Return why a submitted job would wait, or "" if it would not."""
        scheduling = any(facts["version"] == VERSION for facts in self.alive("scheduler").values())
        no_scheduler = "" if scheduling else "no scheduler is alive; start one with `facegrid scheduler`"
        return ", and ".join(filter(None, [no_scheduler, worker_trouble(self.alive("worker"), QUEUES)]))

    def hold(self, job: str, token: str) -> bool:
        """Take or renew the right to drive a job for SILENCE_SECONDS, and return whether the token now holds it.

        Workers run only the tasks of the token that holds the job.
        """
        with self.connected() as client:
            return bool(client.eval(_HOLD, 1, f"facegrid:driver:{job}", token, SILENCE_SECONDS))

    def seize(self, job: str, token: str) -> None:
        """Give the token the right to drive the job, even if another token holds it."""
        with self.connected() as client:
            client.set(f"facegrid:driver:{job}", token, ex=SILENCE_SECONDS)

    def release(self, job: str, token: str) -> None:
        """Give up the right to drive the job, if this token still holds it."""
        with self.connected() as client:
            client.eval(_RELEASE, 1, f"facegrid:driver:{job}", token)

    def holder(self, job: str) -> str | None:
        """Return the token that has the right to drive the job, or None."""
        with self.connected() as client:
            return client.get(f"facegrid:driver:{job}")  # type: ignore[no-any-return]

    def leave_note(self, job: str, text: str) -> None:
        """Keep the cause of a job's failure for a week, in case the store cannot take it. "" removes the note."""
        with self.connected() as client:
            client.set(f"facegrid:note:{job}", text, ex=_NOTE_SECONDS if text else 1)

    def note(self, job: str) -> str:
        """Return the text that `leave_note` kept for the job, or ""."""
        with self.connected() as client:
            return client.get(f"facegrid:note:{job}") or ""

    def report(self, token: str, report: Report) -> None:
        """Send a task's report to the driver that has this token."""
        with self.connected() as client, client.pipeline() as commands:
            commands.rpush(f"facegrid:reports:{token}", json.dumps(report))
            commands.expire(f"facegrid:reports:{token}", _REPORT_SECONDS).execute()

    def reports(self, token: str, timeout: float) -> list[Report]:
        """Take the reports that were sent to this token, waiting up to `timeout` seconds for the first."""
        key = f"facegrid:reports:{token}"
        with self.connected() as client:
            popped = client.blpop([key], float(timeout))
            if not popped:
                return []
            with client.pipeline() as commands:
                others, _ = commands.lrange(key, 0, -1).delete(key).execute()
        _, first = popped
        return [Report(*json.loads(text)) for text in [first, *others]]

    def queued(self, queue: str) -> set[str]:
        """Return the tickets of the tasks that wait in one of Celery's queues, given its key in Redis."""
        with self.connected() as client:
            return {json.loads(message)["headers"]["id"] for message in client.lrange(queue, 0, -1)}

    def expire(self, queue: str) -> None:
        """Let the queue with this key go after SILENCE_SECONDS, unless this is called again."""
        with self.connected() as client:
            client.expire(queue, SILENCE_SECONDS)


def _for_the_user(error: redis.RedisError, where: str) -> BrokerError:
    text = str(error).lower()
    if isinstance(error, NoPermissionError) or "no permissions" in text or "acl failure" in text:
        problem = "does not let the user in FACEGRID_BROKER use all the keys, channels and commands that jobs need"
        return BrokerRefusedError(f"{where} {problem}; give the user the ACL rules `{_NEEDED_RIGHTS}`")
    if any(sign in text for sign in _SIGNS_OF_AN_OLD_REDIS):
        problem = "lacks a command that jobs need; use Redis 6.2 or later, with no command renamed"
        return BrokerRefusedError(f"{where} {problem}")
    if isinstance(error, redis.AuthenticationError):
        return BrokerRefusedError(f"{where} refuses the password in FACEGRID_BROKER")
    if "certificate" in text:
        advice = "check FACEGRID_CA_FILE and the host in FACEGRID_BROKER"
        return BrokerRefusedError(f"{where} has a certificate that cannot be verified; {advice}")
    if isinstance(error, redis.ConnectionError | redis.TimeoutError):
        return BrokerError(f"{where} cannot be reached; check that it is running, and whether it needs rediss://")
    return BrokerError(f"{where} refuses a command, and answers: {error}")
