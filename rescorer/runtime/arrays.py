"""Helpers for flat numpy arrays that are cut into segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def starts_of(lengths: Sequence[int] | Array) -> Array:
    """Where each segment starts, followed by where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def read_only(array: Array) -> Array:
    """A view like that of a mapped file, so that one compiled kernel serves both."""
    view = array.view()
    view.flags.writeable = False
    return view


def logarithm(values: Array) -> Array:
    """Natural logs in 32 bits, with minus infinity for 0."""
    with np.errstate(divide="ignore"):
        return np.log(values, out=np.empty(len(values), np.float32), casting="same_kind")


def top_indices(scores: Array, count: int | None) -> Array:
    """Where the highest scores above minus infinity are, highest first and then by index."""
    least = np.partition(scores, -count)[-count] if count and count < len(scores) else -np.inf
    indices = np.flatnonzero(scores >= least if least > -np.inf else scores > least)
    return indices[np.argsort(-scores[indices], kind="stable")][:count]
