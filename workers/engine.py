"""What the orchestrator asks of an engine."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from storage.keys import digest

if TYPE_CHECKING:
    from tasks.task import Task

QUIET_SECONDS = 0.5  # signs of life that follow closer than this are not passed on, so a time limit is that much longer

Result: TypeAlias = Literal[
    "done",
    "crashed",  # it raised, hung, or died with its process: perhaps the task's own fault
    "deferred",  # through no fault of its own; send it again
    "refused",  # this process cannot run it, though another machine's may
    "lost-input",  # `keys` must be computed again first
    "fatal",  # no task will succeed until somebody acts
]


class Report(NamedTuple):
    ticket: str
    result: Result
    text: str = ""
    keys: tuple[str, ...] = ()


def order_for(ticket: str, task: "Task", seconds: float) -> dict[str, Any]:
    """A task as JSON. A worker runs it only if its own code gives the same output keys, which hash the versions."""
    return {"ticket": ticket, "task": task.to_message(), "outputs": digest(task.outputs()), "seconds": seconds}


class Engine(ABC):
    """Runs tasks. Each ticket gets a report in the end, whatever becomes of its worker."""

    slots: int  # how many tasks can run at once just now

    @abstractmethod
    def send(self, ticket: str, task: "Task", seconds: float) -> None:
        """Queue a task, to be killed if it gives no sign of life for `seconds`."""

    @abstractmethod
    def reports(self, timeout: float) -> list[Report]:
        """Those that have come in, waiting up to `timeout` seconds for the first."""

    @abstractmethod
    def close(self) -> None:
        """Give up the tasks that are still out."""

    def trouble(self) -> str:
        """Why tasks are not running, for the user."""
        return ""
