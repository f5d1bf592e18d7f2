"""Kernels: functions over arrays that numba compiles on first use and caches on disk.

Starting numba takes most of a second even with a warm cache. So nothing here imports it until a
kernel runs, and a kernel may ask for a process's first few small calls to be interpreted.
"""

import sys
import threading
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from rescorer.runtime.kernels.helpers import helper, operation
from rescorer.runtime.kernels.intrinsics import LOOKAHEAD, choose, load_uint64, prefetch

__all__ = [
    "LOOKAHEAD",
    "choose",
    "has_started",
    "helper",
    "kernel",
    "load_uint64",
    "operation",
    "prefetch",
    "quick_kernel",
    "tiered_kernel",
]

P = ParamSpec("P")
R = TypeVar("R")

# The number of array elements that may still be interpreted, which is quicker than starting numba.
interpreter_budget = 30_000

_lock = threading.Lock()


class kernel(Generic[P, R]):
    """Decorates a function that is compiled, and runs without the GIL."""

    _quick = False

    def __init__(self, function: Callable[P, R]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._compiled: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self._compile())(*args, **kwargs)

    def _compile(self) -> Callable[P, R]:
        global interpreter_budget
        with _lock:
            from rescorer.runtime.kernels import compiler

            interpreter_budget = 0
            self._compiled = self._compiled or compiler.dispatcher(self._function, self._quick)
        return self._compiled


class tiered_kernel(kernel[P, R]):
    """Decorates a kernel whose small calls are interpreted while `interpreter_budget` lasts.

    The length of the first argument measures a call's work. The function must give the same results
    with numpy's scalars as with numba, which widens small integers.
    """

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        global interpreter_budget
        work = len(args[0]) + 1  # type: ignore[arg-type]
        if work > interpreter_budget:
            return super().__call__(*args, **kwargs)
        interpreter_budget -= work
        with np.errstate(over="ignore", invalid="ignore"):  # Hashes wrap around.
            return self._function(*args, **kwargs)


class quick_kernel(kernel[P, R]):
    """Decorates a kernel that is called too often to afford a microsecond for each call.

    Like a helper it must allocate no array, and it holds the GIL.
    """

    _quick = True

    def for_types_of(self, *examples: Any) -> Callable[P, R]:
        """Return the machine code for arguments of just these types. It does not check them."""
        from rescorer.runtime.kernels import compiler

        return compiler.entry_point(self._compiled or self._compile(), examples)


def has_started() -> bool:
    """Say whether numba is loaded, so that calling a kernel has no start-up cost."""
    return f"{__name__}.compiler" in sys.modules
