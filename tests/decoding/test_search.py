from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer.decoding.lattice import CUT, NO_WORD, Lattice
from rescorer.decoding.search import Beam, best_paths, posteriors
from rescorer.ngram.words.vocabulary import EOS
from samples import corpora

WIDE = Beam(200, 1e9)


def random_lattice(rng, words):
    """Two sentences of four nodes, with arcs of one or two words that may pass a node."""
    origins = np.repeat(np.arange(8), rng.integers(1, 4, 8))
    targets = np.minimum(origins + rng.integers(1, 3, len(origins)), origins // 4 * 4 + 4)
    ids = rng.integers(3, words, (len(origins), 2)).astype(np.int32)
    ids[rng.random(len(origins)) < 0.6, 1] = NO_WORD
    arcs = np.searchsorted(origins, np.arange(9))
    return Lattice(np.array([0, 4, 8]), arcs, targets, ids, rng.normal(size=len(ids)).astype("f4"))


def every_path(lattice, node, end):
    if node == end:
        return [[]]
    arcs = range(*lattice.arcs[node : node + 2])
    return [[arc, *rest] for arc in arcs for rest in every_path(lattice, lattice.targets[arc], end)]


@given(corpora, st.integers(1, 4), st.integers(0, 10**6))
def test_both_results_equal_those_of_trying_every_path(corpus, order, seed):
    model = rescorer.train(corpus, order=order)
    words = model.words()
    lattice = random_lattice(np.random.default_rng(seed), len(words))
    expected = np.zeros(len(lattice.targets))
    for start, found in zip((0, 4), best_paths(model.tables, lattice, 3, 0.7, WIDE), strict=True):
        paths = every_path(lattice, start, start + 4)
        texts = [" ".join(words[i] for i in lattice.words[p].ravel() if i >= 0) for p in paths]
        scores = 0.7 * model.score(texts, eos=False) + [lattice.scores[p].sum() for p in paths]
        assert [path.score for path in found] == pytest.approx(sorted(scores)[::-1][:3], abs=1e-3)
        assert all(abs(scores[paths.index(p.arcs)] - p.score) < 1e-3 for p in found)
        for path, share in zip(paths, np.exp(scores - np.logaddexp.reduce(scores)), strict=True):
            expected[path] += share
    assert posteriors(model.tables, lattice, 0.7, WIDE) == pytest.approx(expected, abs=1e-3)


def test_a_cut_forgets_the_context_and_a_narrow_beam_still_ends(tiny):
    red, fox = (tiny.words().index(word) for word in ("red", "fox"))
    words = np.array([[red, CUT], [fox, EOS]], np.int32)
    lattice = Lattice(np.array([0, 2]), np.arange(3), np.array([1, 2]), words, np.zeros(2, "f4"))
    expected = tiny.score(["red"], eos=False)[0] + tiny.score(["fox"], bos=False)[0]
    for width, margin in product((1, 9), (0.0, 9.0)):
        [[path]] = best_paths(tiny.tables, lattice, 2, 1, Beam(width, margin))
        assert (path.score, path.arcs) == (pytest.approx(expected), [0, 1])
