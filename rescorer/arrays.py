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


def segment_sums(values: Array, starts: Array) -> Array:
    """The sum of each segment in double precision, which is 0 for an empty one."""
    sums = np.zeros(len(starts) - 1)
    filled = starts[:-1] < starts[1:]
    sums[filled] = np.add.reduceat(values, starts[:-1][filled], dtype=np.float64)
    return sums


def read_only(array: Array) -> Array:
    """A view like that of a mapped file, so that one compiled kernel serves both."""
    view = array.view()
    view.flags.writeable = False
    return view
