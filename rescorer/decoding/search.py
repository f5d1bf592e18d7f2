"""Searches lattices with an n-gram model, for the best paths or for the posterior of each arc.

A path's score is the sum of its arcs' scores, plus `weight` times the log probability of its words.
"""

import math
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rescorer.decoding.graph_passes import forward_backward
from rescorer.decoding.k_best import k_best, trace
from rescorer.decoding.lattice import Lattice
from rescorer.decoding.models import check_searchable
from rescorer.decoding.state_graph import Beam, state_graph
from rescorer.decoding.validation import validated
from rescorer.errors import RescorerError, check_count
from rescorer.ngram.model import NgramModel
from rescorer.runtime.arrays import Array
from rescorer.runtime.threads import slices, thread_map

_BATCH_SENTENCES = 100
_DEFAULT_BEAM = Beam()


class ScoredPath(NamedTuple):
    """A path through one sentence of a lattice: its score, and the numbers of its arcs."""

    score: float
    arcs: list[int]


def arc_posteriors(
    model: NgramModel, lattice: Lattice, *, weight: float = 1.0, beam: Beam = _DEFAULT_BEAM
) -> Array:
    """Return each arc's posterior, where a path's probability is proportional to exp(score)."""
    lattice = _checked(model, lattice, weight, beam)
    posteriors = np.zeros(len(lattice.targets))

    def search(part: slice) -> None:
        forward_backward(*state_graph(model.tables, lattice, part, weight, beam), posteriors)

    list(thread_map(search, slices(len(lattice.sentences) - 1, _BATCH_SENTENCES)))
    return posteriors


def best_paths(
    model: NgramModel,
    lattice: Lattice,
    k: int = 1,
    *,
    weight: float = 1.0,
    beam: Beam = _DEFAULT_BEAM,
) -> list[list[ScoredPath]]:
    """Find up to k paths for each sentence, best first. A sentence may have no path at all."""
    return [[*paths] for paths in lazy_best_paths(model, lattice, k, weight, beam)]


def lazy_best_paths(
    model: NgramModel, lattice: Lattice, k: int, weight: float, beam: Beam
) -> Iterator[Iterator[ScoredPath]]:
    """Like `best_paths`, but trace the arcs of a path only when the caller iterates to it."""
    check_count("The number of paths", k)
    lattice = _checked(model, lattice, weight, beam)

    def search(part: slice) -> list[Iterator[ScoredPath]]:
        graph = state_graph(model.tables, lattice, part, weight, beam)
        paths, best, starts = k_best(*graph, k)
        found = [*zip(best.tolist(), paths["score"][best].tolist(), strict=True)]
        return [
            (ScoredPath(score, trace(graph.edges, paths, n).tolist()) for n, score in found[i:j])
            for i, j in pairwise(starts.tolist())
        ]

    parts = slices(len(lattice.sentences) - 1, _BATCH_SENTENCES // k)
    return chain.from_iterable(thread_map(search, parts))


def _checked(model: NgramModel, lattice: Lattice, weight: float, beam: Beam) -> Lattice:
    """Check the arguments of a search, and return the validated lattice."""
    check_searchable(model)
    check_count("The width of the beam", beam.width)
    if not (beam.margin >= 0 and 0 <= weight < math.inf):
        raise RescorerError("The beam's margin and the model's weight must be 0 or more.")
    return validated(lattice, len(model.vocabulary))
