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
