"""Lets threads share the fixed cost of a call, as in a database's group commit."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import Generic, TypeVar

from rescorer.runtime.cancellation import run_until

T = TypeVar("T")
R = TypeVar("R")


class Batcher(Generic[T, R]):
    """Merges the calls of several threads into one call of a function over a batch.

    One thread at a time calls the function, with the items of every thread that is waiting, and
    then hands each thread its own results.
    """

    def __init__(self, function: Callable[[Sequence[T]], Sequence[R]]) -> None:
        self._function = function
        self._waiting: list[tuple[Sequence[T], Future[list[R]]]] = []
        self._changed = threading.Condition()
        self._busy = False

    def __call__(self, items: Sequence[T]) -> list[R]:
        own: Future[list[R]] = Future()
        with self._changed:
            self._waiting.append((items, own))
            self._changed.wait_for(lambda: own.done() or not self._busy)
            if own.done():
                return own.result()
            jobs, self._waiting, self._busy = self._waiting, [], True
        try:
            shares = self._shares([each for each, _ in jobs])
        except BaseException as error:
            for _, future in jobs:
                future.set_exception(error)
        else:
            for (_, future), share in zip(jobs, shares, strict=True):
                future.set_result(share)
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
        return own.result()

    def _shares(self, groups: Sequence[Sequence[T]]) -> list[list[R]]:
        """Return each group's results. This thread works for all, so it must not be cancelled."""
        items = [item for group in groups for item in group]
        results = iter(run_until(None, partial(self._function, items)))
        return [[*islice(results, len(group))] for group in groups]
