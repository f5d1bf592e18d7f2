from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rescorer
from rescorer.plugin_api import (
    CUT,
    EOS,
    NO_WORD,
    Beam,
    Lattice,
    LatticeBuilder,
    arc_posteriors,
    best_paths,
)
from samples import corpora
from table_forms import FORMS, in_form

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


@pytest.mark.parametrize("form", FORMS)
@given(corpora, st.integers(1, 4), st.integers(0, 10**6))
def test_both_results_equal_those_of_trying_every_path(form, corpus, order, seed):
    model = in_form(form, rescorer.train(corpus, order=order))
    words = model.words()
    lattice = random_lattice(np.random.default_rng(seed), len(words))
    expected = np.zeros(len(lattice.targets))
    for start, found in zip(
        (0, 4), best_paths(model, lattice, 3, weight=0.7, beam=WIDE), strict=True
    ):
        paths = every_path(lattice, start, start + 4)
        texts = [" ".join(words[i] for i in lattice.words[p].ravel() if i >= 0) for p in paths]
        scores = 0.7 * model.score(texts, eos=False) + [lattice.scores[p].sum() for p in paths]
        assert [path.score for path in found] == pytest.approx(sorted(scores)[::-1][:3], abs=1e-3)
        assert all(abs(scores[paths.index(p.arcs)] - p.score) < 1e-3 for p in found)
        for path, share in zip(paths, np.exp(scores - np.logaddexp.reduce(scores)), strict=True):
            expected[path] += share
    assert arc_posteriors(model, lattice, weight=0.7, beam=WIDE) == pytest.approx(
        expected, abs=1e-3
    )


def test_a_cut_forgets_the_context_and_a_narrow_beam_still_ends(tiny):
    red, fox = (tiny.words().index(word) for word in ("red", "fox"))
    words = np.array([[red, CUT], [fox, EOS]], np.int32)
    lattice = Lattice(np.array([0, 2]), np.arange(3), np.array([1, 2]), words, np.zeros(2, "f4"))
    expected = tiny.score(["red"], eos=False)[0] + tiny.score(["fox"], bos=False)[0]
    for width, margin in product((1, 9), (0.0, 9.0)):
        [[path]] = best_paths(tiny, lattice, 2, beam=Beam(width, margin))
        assert (path.score, path.arcs) == (pytest.approx(expected), [0, 1])


def garden_path():
    """Of three first words, the one that is worst after its own arc is the best by the end."""
    model = rescorer.train(["a x", "b x", "c y"] * 20, order=2, smoothing="witten-bell")
    builder = LatticeBuilder()
    for word, score in {"a": 0.0, "b": -1.0, "c": -2.0}.items():
        builder.add(0, 1, model.word_ids([word]), score)
    builder.add(1, 2, [*model.word_ids(["y"]), EOS])
    return model, builder.build([0, 2])[0]


@pytest.mark.parametrize(
    ("beam", "first_arcs"),
    [
        (Beam(3, 99), [2, 0, 1]),
        (Beam(2, 99), [0, 1]),
        (Beam(1, 99), [0]),
        (Beam(9, 1.5), [0, 1]),
        (Beam(9, 0.5), [0]),
    ],
)
def test_the_width_and_the_margin_each_prune_competing_states(beam, first_arcs):
    model, lattice = garden_path()
    [paths] = best_paths(model, lattice, 3, beam=beam)
    shares = arc_posteriors(model, lattice, beam=beam)
    assert [path.arcs[0] for path in paths] == first_arcs
    assert shares[:3].sum() == pytest.approx(1) and shares[:3].argmax() == first_arcs[0]


def beam_search(model, lattice, start, end, width):
    """The paths that keep to the best few last words at each node, as a bigram's states do."""
    words, reached = model.words(), {node: [] for node in range(start, end + 1)}
    reached[start] = [(0.0, "<s>", [])]
    for node in range(start, end):
        ranked = dict.fromkeys(last for _, last, _ in sorted(reached[node], reverse=True))
        for score, last, path in reached[node]:
            for arc in range(*lattice.arcs[node : node + 2]) if last in [*ranked][:width] else ():
                new = [words[i] for i in lattice.words[arc] if i >= 0]
                tokens = model.explain(" ".join([last, *new]), eos=False)[-len(new) :]
                total = score + lattice.scores[arc] + sum(t.log_probability for t in tokens)
                reached[lattice.targets[arc]].append((total, new[-1], [*path, arc]))
    return sorted(path for _, _, path in reached[end])


@given(corpora, st.integers(1, 3), st.integers(0, 10**6))
def test_a_narrow_beam_keeps_just_the_paths_of_a_plain_beam_search(corpus, width, seed):
    model = rescorer.train(corpus, order=2)
    lattice = random_lattice(np.random.default_rng(seed), len(model.words()))
    found = best_paths(model, lattice, 100, beam=Beam(width, 1e9))
    for start, paths in zip((0, 4), found, strict=True):
        assert sorted(p.arcs for p in paths) == beam_search(model, lattice, start, start + 4, width)


def test_the_builder_sorts_and_pads_arcs():
    builder = LatticeBuilder()
    builder.add(2, 3, [5, 6], -1.5)
    builder.add_all([0, 1, 0], [2, 2, 1], [3, 4, 7])
    builder.add(2, 3, [])
    lattice, added = builder.build([0, 2, 3])
    assert added.tolist() == [1, 3, 2, 0, 4]
    assert [part.tolist() for part in lattice] == [
        [0, 2, 3],
        [0, 2, 3, 5],
        [2, 1, 2, 3, 3],
        [[3, NO_WORD], [7, NO_WORD], [4, NO_WORD], [5, 6], [NO_WORD, NO_WORD]],
        [0, 0, 0, -1.5, 0],
    ]
    with pytest.raises(rescorer.RescorerError, match="node 2, which is in no sentence"):
        builder.build([0, 2])
    with pytest.raises(rescorer.RescorerError, match="differ in number"):
        builder.add_all([0, 1], [2], [3, 4])


@pytest.mark.parametrize(
    "arc", [(0, 1, [3.7]), (0, 1.9, [3]), (0, 1, ["red"]), (0, 1, [2**32 + 3])]
)
def test_the_builder_rounds_nothing(arc):
    with pytest.raises(rescorer.RescorerError, match=r"integers|too large"):
        LatticeBuilder().add(*arc)


def test_an_impossible_sentence_has_no_posteriors(tiny):
    lattice = Lattice([0, 2], [0, 1, 2], [1, 2], [[3], [4]], [-np.inf, 0.0])
    assert arc_posteriors(tiny, lattice).tolist() == [0, 0]


def test_sentences_with_no_way_through_have_no_paths(tiny):
    builder = LatticeBuilder()
    assert best_paths(tiny, builder.build([0])[0]) == []
    builder.add(0, 1, [3])
    assert best_paths(tiny, builder.build([0, 2, 2])[0]) == [[], []]


SOUND = Lattice([0, 1, 2], [0, 1, 2], [1, 2], [[3], [4]], [0.0, -np.inf])


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"words": [[3], [6]]}, r"from node 1 has the word ids \[6\], and the model has 6 words"),
        ({"words": [[-3], [4]]}, "from node 0 has the word ids"),
        ({"words": [[3], [2**32 + 3]]}, "too large"),
        ({"words": [3, 4]}, "2-dimensional array of integers"),
        ({"words": [[3]]}, "one element for each arc"),
        ({"targets": [0, 2]}, "from node 0 goes to node 0"),
        ({"targets": [2, 2]}, "from node 0 goes to node 2"),
        ({"targets": [1, 3]}, "from node 1 goes to node 3"),
        ({"targets": [1.0, 2.0]}, "array of integers"),
        ({"arcs": [0, 2, 1]}, "at node 2"),
        ({"arcs": [0, 1, 3]}, "at node 2"),
        ({"arcs": [-1, 1, 2]}, "at node 0"),
        ({"sentences": [0, 1, 3]}, "`sentences` must rise"),
        ({"sentences": [0, 2, 1]}, "`sentences` must rise"),
        ({"sentences": [-1, 1, 2]}, "`sentences` must rise"),
        ({"sentences": []}, "at least one number"),
        ({"scores": [0.0, np.nan]}, "from node 1 has the score nan"),
        ({"scores": [np.inf, 0.0]}, "from node 0 has the score inf"),
        ({"scores": [0.0]}, "one element for each arc"),
    ],
)
def test_a_bad_lattice_is_refused_before_a_kernel_reads_it(tiny, change, problem):
    assert [len(paths) for paths in best_paths(tiny, SOUND)] == [1, 0]
    for search in (best_paths, arc_posteriors):
        with pytest.raises(rescorer.RescorerError, match=problem):
            search(tiny, SOUND._replace(**change))


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"beam": Beam(0)}, {"beam": Beam(1, -1)}, {"weight": -1}]
)
def test_bad_options_are_refused(tiny, options):
    with pytest.raises(rescorer.RescorerError):
        best_paths(tiny, SOUND, **options)
