"""Scalar quantisation by Lloyd's algorithm, which is k-means in one dimension."""

import numpy as np

from rescorer.runtime.arrays import Array, starts_of
from rescorer.runtime.threads import slices, thread_map

_ROUNDS = 20
_BATCH_VALUES = 1 << 18


def quantise(values: Array, size: int) -> tuple[Array, Array]:
    """Return a codebook of `size` floats, and the code of the nearest one for each value.

    With at most `size` distinct values, all stay exact. Minus infinity always does.
    """
    distinct, counts = np.unique(values, return_counts=True)
    centres = distinct.astype(float)
    if len(distinct) > size:
        exact = int(distinct[0] == -np.inf)
        centres = np.append(centres[:exact], _lloyd(centres[exact:], counts[exact:], size - exact))
    # A value's code is the number of borders below it. Minus infinity is a border of its own.
    borders = (centres[:-1] + centres[1:]) / 2
    batches = (values[part] for part in slices(len(values), _BATCH_VALUES))
    codes = thread_map(lambda batch: borders.searchsorted(batch).astype(np.uint32), batches)
    codebook = np.full(size, centres[-1] if len(centres) else 0, np.float32)
    codebook[: len(centres)] = centres
    return codebook, np.concatenate([*codes])


def _lloyd(points: Array, counts: Array, size: int) -> Array:
    """Return at most `size` centres with a small squared error, for sorted points with counts.

    Each centre is the mean of its points, so errors cancel over many n-grams. Lloyd's rounds move
    centres slowly, so they start where theory puts them: with a density that is the cube root of
    the points' own (Panter and Dite 1951).
    """
    mass = np.cumsum(np.cbrt(counts * np.gradient(points) ** 2))
    cuts = mass.searchsorted(np.linspace(0, mass[-1], size + 1)[1:-1])
    weight, moment = starts_of(counts), np.append(0, np.cumsum(points * counts))
    for _ in range(_ROUNDS):
        cells = np.unique(np.concatenate([[0], cuts, [len(points)]]))
        centres = np.diff(moment[cells]) / np.diff(weight[cells])
        cuts = points.searchsorted((centres[:-1] + centres[1:]) / 2, "right")
    return np.sort(centres)
