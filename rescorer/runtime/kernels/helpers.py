"""Marks the functions that kernels call. They stay plain Python until a kernel is compiled."""

from collections.abc import Callable
from functools import singledispatch
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from functools import _SingleDispatchCallable

R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

HELPERS: list[Callable[..., Any]] = []
OPERATIONS: list[Any] = []


def helper(function: F) -> F:
    """Decorate a function that kernels call. It is inlined, and must allocate no array."""
    HELPERS.append(function)
    return function


def operation(function: Callable[..., R]) -> "_SingleDispatchCallable[R]":
    """Decorate a helper that has one implementation for each class of its first argument.

    That argument is a `NamedTuple`, and implementations are added as for `singledispatch`. A
    kernel is compiled once for each class, so choosing the implementation costs nothing at run
    time. Passing functions to the kernel would do the same, but numba could not cache it.
    """
    OPERATIONS.append(generic := singledispatch(function))
    return generic
