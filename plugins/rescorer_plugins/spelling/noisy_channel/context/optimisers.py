"""Gradient descent, in place: Adam for dense layers, and Adagrad for tables of vectors."""

from collections.abc import Iterable

import numpy as np

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer_plugins.spelling.noisy_channel.context.pieces import NO_PIECE

_MEAN_DECAY, _SQUARE_DECAY, _TINY = 0.9, 0.99, 1e-8


class Adam:
    def __init__(self, weights: Array) -> None:
        self._weights, self._steps = weights.ravel(), 0
        self._means, self._squares = np.zeros_like(self._weights), np.zeros_like(self._weights)

    def step(self, parts: list[Array], rate: float) -> None:
        gradient = np.sum(parts, axis=0)
        self._steps += 1
        bias_correction = (1 - _SQUARE_DECAY**self._steps) ** 0.5 / (1 - _MEAN_DECAY**self._steps)
        _adam(self._weights, gradient.ravel(), self._means, self._squares, rate * bias_correction)


@kernel
def _adam(weights: Array, gradient: Array, means: Array, squares: Array, rate: float) -> None:
    for n in range(len(weights)):
        means[n] += np.float32(1 - _MEAN_DECAY) * (gradient[n] - means[n])
        squares[n] += np.float32(1 - _SQUARE_DECAY) * (gradient[n] * gradient[n] - squares[n])
        weights[n] -= np.float32(rate) * means[n] / np.sqrt(squares[n] + np.float32(_TINY))


class Adagrad:
    """Adagrad with one sum of squares for each row. A step touches only the rows that it uses."""

    def __init__(self, table: Array) -> None:
        self._table, self._gradient = table, np.zeros_like(table)
        self._squares = np.full(len(table), _TINY, np.float32)

    def step(self, parts: Iterable[tuple[Array, Array]], rate: float) -> None:
        """Each part has rows of pieces, and the gradient of the sum of each row's vectors."""
        used = np.zeros(len(self._table), bool)
        for rows, vectors in parts:
            _accumulate(self._gradient, used, rows, vectors)
        _adagrad(self._table, self._gradient, self._squares, np.flatnonzero(used), rate)


@kernel
def _accumulate(gradient: Array, used: Array, rows: Array, vectors: Array) -> None:
    for n in range(len(rows)):
        vector = vectors[n]
        for piece in rows[n]:
            if piece != NO_PIECE:
                used[piece], total = True, gradient[piece]
                for k in range(len(vector)):
                    total[k] += vector[k]


@kernel
def _adagrad(table: Array, gradient: Array, squares: Array, pieces: Array, rate: float) -> None:
    for piece in pieces:
        row, own, total = table[piece], gradient[piece], np.float32(0)
        for value in own:
            total += value * value
        squares[piece] += total / len(own)
        step = np.float32(rate / np.sqrt(squares[piece]))
        for k in range(len(own)):
            row[k] -= step * own[k]
            own[k] = 0
