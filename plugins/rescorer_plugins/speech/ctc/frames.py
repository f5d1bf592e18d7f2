"""Turns a network's output, in whatever array and on whatever scale, into log probabilities."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array

SCALES = "logits", "probabilities"

_BLOCK_SCORES = 1 << 18
_TOLERANCE = 0.05  # Sums of 16-bit probabilities are no closer to 1 than this.
_PADDING = 0, -100
_FEW_FRAMES = 16
_LOG_ZERO = -1e4  # This keeps sums finite where no label fits a frame.


def as_array(value: Any, where: str) -> Array:
    """Return an array, a torch tensor on any device, or nested lists as an array of numbers."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
        value = value.numpy()
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        array = np.array(None)
    if array.dtype.kind not in "fiu":
        raise RescorerError(
            f"{where}: this is not a table of numbers. Give a row of equal length for each frame."
        )
    return array


def is_batch(values: Sequence[Any]) -> bool:
    """Say whether a list holds matrices, and not the rows of one matrix."""
    depth, first = 0, values[0] if values else None
    while isinstance(first, list | tuple) and first:
        depth, first = depth + 1, first[0]
    return depth + len(getattr(first, "shape", ())) > 1


def matrices(array: Array, lengths: Sequence[int] | Any | None, where: str) -> list[Array]:
    """Cut an array into the matrices of its utterances, without their padding."""
    if array.ndim not in (2, 3) or not array.shape[-1]:
        raise RescorerError(
            f"{where}: the array has the shape {array.shape}. Give frames by labels, or a batch of "
            "utterances by frames by labels."
        )
    batch = array if array.ndim == 3 else array[None]
    is_time_first = len(batch) > _FEW_FRAMES >= batch.shape[1] > 0
    if is_time_first and (lengths is None or len(lengths) != len(batch)):
        raise RescorerError(
            f"{where}: this would be {len(batch):,} utterances of {batch.shape[1]} frames. If time "
            "comes first, swap the first two axes. If not, give each utterance's length."
        )
    if lengths is None:
        return [_unpadded(matrix) if array.ndim == 3 else matrix for matrix in batch]
    counts = as_array(lengths, f"{where}, lengths").ravel()
    fitting = (counts >= 0) & (counts <= batch.shape[1]) & (counts == counts // 1)
    if len(counts) != len(batch) or not fitting.all():
        raise RescorerError(
            f"{where}: the lengths do not fit {len(batch):,} utterances of up to "
            f"{batch.shape[1]:,} frames. Give the batch first, and each length as a number of "
            "frames, not of audio samples."
        )
    return [matrix[: int(count)] for matrix, count in zip(batch, counts, strict=True)]


def _unpadded(matrix: Array) -> Array:
    end = len(matrix)
    while end and matrix[end - 1, 0] in _PADDING and (matrix[end - 1] == matrix[end - 1, 0]).all():
        end -= 1
    return matrix[:end]


def log_probabilities(
    matrix: Array, scale: str | None, where: str, first_frame: int = 0
) -> Iterator[Array]:
    """Yield a matrix as blocks of log probabilities. Without a `scale`, its first block decides."""
    size = max(_BLOCK_SCORES // matrix.shape[1], 1)
    for start in range(0, len(matrix), size):
        with np.errstate(over="ignore"):
            block = np.array(matrix[start : start + size], np.float32, order="C")
        best = block.max(axis=1, keepdims=True)
        _refuse_frames(~np.isfinite(best), "has NaN or infinity", where, first_frame + start)
        if (scale := scale or _scale_of(block, where)) == "probabilities":
            invalid = (block.min(axis=1, keepdims=True) < 0) | (best == 0)
            _refuse_frames(invalid, "has no probabilities", where, first_frame + start)
            with np.errstate(divide="ignore"):
                block, best = np.log(block), np.log(best)
        with np.errstate(over="ignore"):
            block -= best
        block -= np.log(np.exp(block).sum(axis=1, keepdims=True))
        yield np.maximum(block, _LOG_ZERO, out=block)


def _refuse_frames(invalid: Array, problem: str, where: str, first_frame: int) -> None:
    if invalid.any():
        raise RescorerError(
            f"{where}: frame {first_frame + int(invalid.argmax()):,} {problem}. Run the network "
            "again, in 32 bits if it overflowed, and cut off any padding."
        )


def _scale_of(block: Array, where: str) -> str:
    """Tell probabilities from logits. Log probabilities are logits too."""
    if block.min() < 0:
        return "logits"
    filled = block[block.any(axis=1)]
    if block.max() <= 1 + _TOLERANCE and (abs(filled.sum(axis=1) - 1) < _TOLERANCE).all():
        return "probabilities"
    if (abs(np.exp(-block).sum(axis=1) - 1) < _TOLERANCE).all():
        raise RescorerError(f"{where}: these are minus log probabilities. Negate them.")
    if block.max() <= 1:
        raise RescorerError(
            f"{where}: the scores lie between 0 and 1, but those of a frame do not sum to 1. Say "
            "what they are, with --scale logits or --scale probabilities."
        )
    return "logits"
