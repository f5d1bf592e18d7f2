"""Checks a lattice before a search reads it, since kernels do not check their indices."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from rescorer.decoding.lattice import CUT, Lattice
from rescorer.errors import RescorerError
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel

_VALID, _BAD_SENTENCE, _BAD_NODE, _BAD_TARGET, _BAD_WORD, _BAD_SCORE = range(6)


def validated(lattice: Lattice, vocabulary_size: int) -> Lattice:
    """Return the lattice with the types of array that kernels take, or raise an error."""
    if not isinstance(lattice, Lattice):
        raise _invalid("it is no `Lattice`. That is the first of the two results of `build`")
    lattice = Lattice(
        integers("sentences", lattice.sentences),
        integers("arcs", lattice.arcs),
        integers("targets", lattice.targets),
        integers("words", lattice.words, (2,), np.int32),
        np.ascontiguousarray(lattice.scores, np.result_type(np.asarray(lattice.scores), "f4")),
    )
    sentences, arcs, targets, words, scores = lattice
    if not (len(sentences) and len(arcs)):
        raise _invalid("`sentences` and `arcs` must each have at least one number")
    if not len(targets) == len(words) or scores.shape != targets.shape:
        raise _invalid("`targets`, `words` and `scores` must each have one element for each arc")
    fault, place = _first_fault(*lattice, vocabulary_size)
    arc = f"an arc from node {np.searchsorted(arcs, place, 'right') - 1}"
    if fault == _BAD_SENTENCE:
        raise _invalid(f"`sentences` must rise within the nodes 0 to {len(arcs) - 1}")
    if fault == _BAD_NODE:
        raise _invalid(f"`arcs` must rise within 0 to {len(targets)}, and at node {place} does not")
    if fault == _BAD_TARGET:
        raise _invalid(f"{arc} goes to node {targets[place]}, no later node of its sentence")
    if fault == _BAD_WORD:
        raise _invalid(
            f"{arc} has the word ids {words[place].tolist()}, and the model has "
            f"{vocabulary_size:,} words"
        )
    if fault == _BAD_SCORE:
        raise _invalid(f"{arc} has the score {scores[place]}")
    return lattice


def integers(
    name: str, values: ArrayLike, dimensions: Sequence[int] = (1,), dtype: type = np.int64
) -> Array:
    """Convert a field of a lattice to a contiguous array of integers, or raise an error."""
    array = np.asarray(values)
    if array.ndim not in dimensions or (array.size and array.dtype.kind not in "iu"):
        raise _invalid(f"`{name}` must be a {dimensions[-1]}-dimensional array of integers")
    converted: Array = np.ascontiguousarray(array, dtype)
    if converted.dtype != array.dtype and (converted != array).any():
        raise _invalid(f"`{name}` has a number that is too large")
    return converted


def _invalid(problem: str) -> RescorerError:
    return RescorerError(f"The lattice is not valid: {problem}. Correct the plugin that built it.")


@kernel
def _first_fault(
    sentences: Array, arcs: Array, targets: Array, words: Array, scores: Array, vocabulary_size: int
) -> tuple[int, int]:
    """Return the kind of the first fault, and the number of its sentence, node or arc."""
    for i in range(len(sentences)):
        if not (sentences[i - 1] if i else 0) <= sentences[i] < len(arcs):
            return _BAD_SENTENCE, i
    for node in range(len(arcs)):
        if not (arcs[node - 1] if node else 0) <= arcs[node] <= len(targets):
            return _BAD_NODE, node
    for i in range(len(sentences) - 1):
        for node in range(sentences[i], sentences[i + 1]):
            for arc in range(arcs[node], arcs[node + 1]):
                if not node < targets[arc] <= sentences[i + 1]:
                    return _BAD_TARGET, arc
    for arc in range(len(targets)):
        if not scores[arc] < np.inf:
            return _BAD_SCORE, arc
        for column in range(words.shape[1]):
            if not CUT <= words[arc, column] < vocabulary_size:
                return _BAD_WORD, arc
    return _VALID, 0
