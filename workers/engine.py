"""What the orchestrator asks of an engine."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from storage.epochs import ErasedError, GuardedStore
from storage.errors import LostError, StoreError, UnreachableError
from storage.keys import digest
from storage.store import Store

if TYPE_CHECKING:
    from tasks.task import Task

QUIET_SECONDS = 0.5  # signs of life that follow closer than this are not passed on, so a time limit is that much longer

Result: TypeAlias = Literal[
    "done",
    "crashed",  # it raised, hung, or died with its process: perhaps the task's own fault
    "deferred",  # through no fault of its own; send it again
    "refused",  # this process cannot run it, though another machine's may
    "unseen-file",  # this machine cannot read an original, and `text` has the path and the cause
    "removed-file",  # the same, where this machine does see the file's folder
    "lost-input",  # `keys` must be computed again first
    "fatal",  # no task will succeed until somebody acts
]


class Report(NamedTuple):
    """What became of a task.

    Attributes:
        ticket: the task's ticket.
        result: how it ended.
        text: the task's own text, or the cause of its failure.
        keys: the inputs that were lost.
        worker: the name of the cluster's worker that had the task.
    """

    ticket: str
    result: Result
    text: str = ""
    keys: tuple[str, ...] = ()
    worker: str = ""


def order_for(ticket: str, task: "Task", seconds: float) -> dict[str, Any]:
    """Return a task as JSON. A worker runs it only if its own code gives the same output keys, which hash versions."""
    return {"ticket": ticket, "task": task.to_message(), "outputs": digest(task.outputs()), "seconds": seconds}


def run_task(ticket: str, task: "Task", store: Store) -> Report:
    """Run a task in this process unless its outputs are stored, and report on it. An unforeseen error is raised."""
    from tasks.task import FatalTaskError, UnreadableFileError

    outputs = task.outputs()
    try:
        if outputs and store.exists(outputs[-1]) and store.existing(outputs).issuperset(outputs):
            return Report(ticket, "done", "already stored")
        text = task.run(store) if task.epoch is None else _run_guarded(task, _in_epoch(store, task.epoch))
        return Report(ticket, "done", text or "")
    except ErasedError:
        return Report(ticket, "deferred", "a person is being erased")
    except LostError as error:
        return Report(ticket, "lost-input", str(error), error.keys)
    except UnreachableError as error:
        return Report(ticket, "deferred", str(error))
    except UnreadableFileError as error:
        return Report(ticket, "removed-file" if error.is_removed else "unseen-file", f"{error.path}: {error.cause}")
    except (StoreError, FatalTaskError) as error:
        return Report(ticket, "fatal", str(error))


# Tasks cache what they read under the Store instance, so all the tasks of one epoch must get the same instance.
_in_epoch = lru_cache(maxsize=1)(GuardedStore)


def _run_guarded(task: "Task", store: GuardedStore) -> str | None:
    try:
        store.check()
        return task.run(store)
    except Exception:  # after an erasure, any error may be its result
        try:
            store.check()
        except ErasedError:
            store.take_back()
            raise
        raise


class Engine(ABC):
    """Runs tasks. Each ticket gets a report in the end, whatever becomes of its worker."""

    slots: int  # how many tasks can run at once just now

    @abstractmethod
    def send(self, ticket: str, task: "Task", seconds: float) -> None:
        """Queue a task, to be killed if it gives no sign of life for `seconds`."""

    @abstractmethod
    def reports(self, timeout: float) -> list[Report]:
        """Return the reports that have come in, waiting up to `timeout` seconds for the first."""

    @abstractmethod
    def close(self) -> None:
        """Give up the tasks that are still out."""

    def trouble(self) -> str:
        """Return a sentence for the user on why tasks are not running, or "" if they are."""
        return ""

    def warning(self) -> str:
        """Return a sentence for the user on workers that cannot do their share, or "" if there are none."""
        return ""
