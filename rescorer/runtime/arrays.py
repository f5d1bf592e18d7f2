"""Helpers for flat numpy arrays that are cut into segments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def starts_of(lengths: Sequence[int] | Array) -> Array:
    """Return the start of each segment of these lengths, followed by the end of the last one."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def concatenated_ranges(starts: Array, lengths: Array) -> Array:
    """Return `range(start, start + length)` for each start and length, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - starts_of(lengths)[:-1], lengths)


def ranks_in_groups(groups: Array) -> Array:
    """Number the elements of each group from 0, given the sorted group of each element."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


def descending_order(values: Array, groups: Array) -> Array:
    """Return the indices that sort each group from its highest value. Ties keep their order.

    `groups` must be sorted. Complex numbers sort by their real part first, and one stable sort of
    these is much quicker than `np.lexsort`, because it finds them nearly in order.
    """
    keys = np.empty(len(values), complex)
    keys.real, keys.imag = groups, -values
    return np.argsort(keys, kind="stable")


def read_only(array: Array) -> Array:
    """Return a read-only view of an array.

    numba compiles a kernel separately for writable arrays. With this view, one compiled kernel
    serves both arrays in memory and those of a mapped file.
    """
    view = array.view()
    view.flags.writeable = False
    return view


def logarithm(values: Array) -> Array:
    """Return natural logs in 32 bits, with minus infinity for 0."""
    with np.errstate(divide="ignore"):
        return np.log(values, out=np.empty(len(values), np.float32), casting="same_kind")


def top_indices(scores: Array, count: int | None) -> Array:
    """Return the indices of the `count` highest scores, or of all, with the highest first.

    Ties go to the lower index. Scores of minus infinity are left out.
    """
    least = np.partition(scores, -count)[-count] if count and count < len(scores) else -np.inf
    indices = np.flatnonzero(scores >= least if least > -np.inf else scores > least)
    return indices[np.argsort(-scores[indices], kind="stable")][:count]
