"""The progress of long work. The library reports it here, and the command line shows it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO, Any

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]


@contextmanager
def _hidden(description: str, total: int | None) -> Iterator[Advance]:
    yield lambda amount: None


_display: Display = _hidden


def show_progress(display: Display | None) -> None:
    """Send progress to a display from now on, or nowhere."""
    global _display
    _display = display or _hidden


def progress(description: str, total: int | None) -> AbstractContextManager[Advance]:
    """Track a piece of work: call the context's value with each amount that is finished."""
    return _display(description, total)


def hide_progress_beside(results: IO[Any]) -> None:
    """Stop showing progress if it would mix with results that go to a terminal."""
    if results.isatty():
        show_progress(None)
