"""The progress of long work. The library reports it here, and the command line shows it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import IO, Any

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]


_display: Display | None = None


def show_progress(display: Display | None) -> None:
    """Send progress to a display from now on, or nowhere."""
    global _display
    _display = display


def progress(description: str, total: int | None) -> AbstractContextManager[Advance]:
    """Track a piece of work: call the context's value with each amount that is finished."""
    return _display(description, total) if _display else nullcontext(lambda amount: None)


def hide_progress_beside(results: IO[Any]) -> None:
    """Stop showing progress if it would mix with results that go to a terminal."""
    if results.isatty():
        show_progress(None)
