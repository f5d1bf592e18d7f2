"""Results go to standard output; notes and progress go to standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from rescorer.errors import log_line, printable
from rescorer.io.streams import writing
from rescorer.runtime.notes import log
from rescorer.runtime.progress import Advance, hide_progress_beside, show_progress

# On a terminal, a progress bar appears after a short delay. Elsewhere, a line is printed at long
# intervals.
_BAR_SECONDS = 0.4
_LINE_SECONDS = 10.0


def write(text: str, encoding: str = "utf-8") -> None:
    """Print a result. Control characters are escaped on a terminal, and nowhere else."""
    if sys.stdout.isatty():
        text = printable(text.replace("\r\n", "\n"), keeping="\n\t")
    with writing("-") as stream:
        stream.write(text.encode(encoding, "surrogateescape" if encoding == "utf-8" else "replace"))


def tell(message: str) -> None:
    """Print a message on standard error, with its control characters as escapes.

    A failure to print is ignored, so that a job goes on even if its log has filled the disk.
    """
    with suppress(OSError):
        print(*map(log_line, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


class _Notes(logging.Handler):
    """Shows each note once, however many files or sections give rise to it."""

    def __init__(self) -> None:
        super().__init__()
        self._tell_once = lru_cache(1024)(tell)

    def emit(self, record: logging.LogRecord) -> None:
        self._tell_once(f"note: {record.getMessage()}")


@contextmanager
def _lines(description: str, total: int | None) -> Iterator[Advance]:
    """Report progress as an occasional line, for when standard error is not a terminal."""
    done, shown = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, shown
        done += amount
        if time.monotonic() - shown > _LINE_SECONDS:
            shown = time.monotonic()
            tell(f"{description}: {done / total:.0%}" if total else f"{description}...")

    yield advance


class _Bars:
    """Shows a progress bar for each piece of work. rich is imported only once a bar is due."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._bars: Any = None

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[Advance]:
        done, task = 0, None

        def advance(amount: int) -> None:
            nonlocal done, task
            done += amount
            if task is None and time.monotonic() - self._started > _BAR_SECONDS:
                task = self._start().add_task(printable(description), total=total)
            if task is not None:
                self._bars.update(task, completed=done)

        try:
            yield advance
        finally:
            if task is not None:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    self.stop()

    def _start(self) -> Any:
        from rich import progress
        from rich.console import Console

        self._bars = self._bars or progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._bars.start()
        return self._bars

    def stop(self) -> None:
        if self._bars and self._bars.live.is_started:
            self._bars.stop()


def results_are_streaming() -> None:
    """Hide progress bars if they would mix with results on the same terminal."""
    hide_progress_beside(sys.stdout)


@contextmanager
def attached() -> Iterator[None]:
    """Show the library's notes and progress."""
    notes, bars = _Notes(), _Bars()
    log.addHandler(notes)
    show_progress(bars if sys.stderr.isatty() else _lines)
    try:
        yield
    finally:
        bars.stop()
        show_progress(None)
        log.removeHandler(notes)
