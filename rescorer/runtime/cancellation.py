"""Cooperative cancellation. A server can drop long work whose result nobody waits for."""

from collections.abc import Callable
from contextvars import Context, ContextVar
from threading import Event
from typing import TypeVar

R = TypeVar("R")

_signal: ContextVar[Event | None] = ContextVar("signal", default=None)


class Cancelled(BaseException):
    """Unwinds cancelled work. It is not an `Exception`, so that error handlers let it pass."""


def stop_if_cancelled() -> None:
    """End this thread's work if it has been cancelled. Call it between the steps of long work."""
    if (signal := _signal.get()) and signal.is_set():
        raise Cancelled


def run_until(signal: Event | None, work: Callable[[], R]) -> R:
    """Do work that is cancelled by setting `signal`. With None, nothing can cancel it."""
    context = Context()
    context.run(_signal.set, signal)
    return context.run(work)
