"""How far the work has come, and showing that on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from orchestrator.printing import SafeStream, printable, unwrapped
from workers.ticker import every

_LOG_SECONDS = 5.0  # between lines, when stderr is no terminal


@dataclass
class Progress:
    """How far one stage has come.

    Attributes:
        stage: the stage's name.
        unit: what is counted, such as "scans" or "tasks".
        total: how many units the stage has.
        done: how many of them are finished.
        reused: how many of the finished units were already in the store.
        started: when the stage began, in seconds since 1970.
        trouble: why the stage waits, or "".
    """

    stage: str = ""
    unit: str = ""
    total: int = 0
    done: int = 0
    reused: int = 0
    started: float = field(default_factory=time.time)
    trouble: str = ""

    @property
    def rate(self) -> float | None:
        """The units computed for each second, or None before the first."""
        computed = self.done - self.reused
        seconds = time.time() - self.started + 1e-3
        return computed / seconds if computed > 0 else None

    @property
    def seconds_left(self) -> float | None:
        """An estimate of the time until the stage ends, or None while there is no rate."""
        rate = self.rate
        return (self.total - self.done) / rate if rate else None

    def line(self) -> str:
        """Return the progress as one line for the user."""
        return describe_stage(self.stage, self.done, self.total, self.unit, self.rate, self.seconds_left)


class Tracker:
    """Holds the progress that the work updates, so that another thread can read it.

    Attributes:
        now: the progress of the current stage.
    """

    def __init__(self) -> None:
        self.now = Progress()

    def begin(self, stage: str, unit: str, wanted: int, reused: int = 0) -> Progress:
        """Start a stage with `wanted` units to compute and `reused` units already stored, and return its progress."""
        self.now = Progress(stage, unit, total=wanted + reused, done=reused, reused=reused)
        return self.now


def describe_stage(stage: str, done: int, total: int, unit: str, rate: float | None, seconds_left: float | None) -> str:
    """Return a line such as "describe 10/60 scans, 5.0 scans/s, 0:00:10 left", from the fields of a `Progress`."""
    line = f"{stage} {done:,}/{total:,} {unit}"
    if not rate or seconds_left is None:
        return line
    minutes, seconds = divmod(round(seconds_left), 60)
    return f"{line}, {rate:,.1f} {unit}/s, {minutes // 60}:{minutes % 60:02}:{seconds:02} left"


class Display:
    """Shows progress on stderr: as a bar on a terminal, and otherwise as a line every few seconds."""

    def __init__(self) -> None:
        self._last_line_time = 0.0
        self._trouble = ""
        self._bar = None
        terminal = unwrapped(sys.stderr)
        if terminal.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, TextColumn
            from rich.progress import Progress as Bar

            columns = BarColumn(24), TextColumn("{task.description}", markup=False)
            self._bar = Bar(
                *columns, console=Console(file=terminal), transient=True, auto_refresh=False, redirect_stdout=False
            )
            self._row = self._bar.add_task("", total=None)
            self._bar.start()
            sys.stderr = SafeStream(sys.stderr)  # the bar has put its own stream there, until it stops

    def update(self, line: str, done: int, total: int, trouble: str) -> None:
        """Show a line of progress with `done` of `total` units, and say why the work waits when that changes."""
        if trouble != self._trouble and trouble:
            print(f"Waiting: {trouble}", file=sys.stderr)
        self._trouble = trouble
        if self._bar:
            self._bar.update(self._row, description=printable(line), completed=done, total=total or None, refresh=True)
        elif done < total and time.monotonic() - self._last_line_time > _LOG_SECONDS:
            self._last_line_time = time.monotonic()
            print(line, file=sys.stderr)

    def close(self) -> None:
        """Remove the bar."""
        if self._bar:
            self._bar.stop()


@contextmanager
def shown() -> Iterator[Tracker]:
    """Yield a tracker, and show its progress on stderr until the `with` block ends."""
    tracker, display = Tracker(), Display()

    def update() -> None:
        now = tracker.now
        if now.stage:
            display.update(now.line(), now.done, now.total, now.trouble)

    try:
        with every(0.25, update):
            yield tracker
    finally:
        display.close()
