import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from samples import assert_sums_to_one, corpora, queries, run_lmplz, write, zipf_corpus


def size_of(model):
    return sum(model.info()["ngrams"])


@pytest.mark.parametrize("cutoffs", ["0 1", "0 0 1", "0 1 2 4"])
def test_pruning_by_count_equals_lmplz(cli, lmplz, cutoffs):
    corpus, lines = zipf_corpus(3_000), zipf_corpus(300, seed=1)
    peer = rescorer.load(run_lmplz(lmplz, corpus, "-o", 4, "--prune", *cutoffs.split()))
    cli("train", write("a.txt", corpus), "-o", "m.rlm", "--order", 4, "--prune", cutoffs)
    model = rescorer.load("m.rlm")
    assert model.info()["ngrams"] == peer.info()["ngrams"]
    assert model.score(lines) == pytest.approx(peer.score(lines), abs=1e-3)


@settings(max_examples=40)
@given(
    corpora,
    st.integers(1, 4),
    st.sampled_from(["modified-kneser-ney", "good-turing", "add-k", "mle"]),
    st.integers(8, 60),
    queries,
)
def test_a_model_of_any_size_sums_to_one(corpus, order, smoothing, size, lines):
    model = rescorer.train(corpus, order=order, smoothing=smoothing)
    pruned = rescorer.prune(model, size=size)
    assert size_of(pruned) == min(size, size_of(model))
    assert_sums_to_one(pruned, ["", *corpus[:3], *lines])
    assert rescorer.prune(model, threshold=0).score(corpus) == pytest.approx(
        model.score(corpus), abs=1e-3
    )


def test_a_higher_threshold_gives_a_smaller_and_worse_model():
    corpus, test = zipf_corpus(3_000), zipf_corpus(1_000, seed=1)
    model = rescorer.train(corpus, order=4)
    pruned = [rescorer.prune(model, threshold=value) for value in (1e-5, 1e-4, 1e-3)]
    assert size_of(model) > size_of(pruned[0]) > size_of(pruned[1]) > size_of(pruned[2])
    first, second, third = (each.perplexity(corpus + test).perplexity for each in pruned)
    assert first < second < third < math.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "rescorer train --prune"),
        (["--size", 3], "has 6 words"),
        (["--threshold", -1], "such as 1e-8"),
        (["--threshold", 1, "--size", 9], "either"),
    ],
)
def test_wrong_settings(refused, tiny, options, message):
    tiny.save("t.rlm")
    assert message in refused("prune", "t.rlm", "-o", "m.rlm", *options)


@pytest.mark.parametrize("cutoffs", ["1", "0,2,1", "0,0,0,1"])
def test_wrong_counts(refused, cutoffs):
    assert "such as 0,1,1" in refused("train", "-o", "m.rlm", "--prune", cutoffs, stdin="a")


def test_entropy_beats_counts_at_the_same_size():
    corpus, test = zipf_corpus(5_000), zipf_corpus(1_000, seed=1)
    by_count = rescorer.train(corpus, prune=[0, 3])
    by_entropy = rescorer.prune(rescorer.train(corpus), size=size_of(by_count))
    assert by_entropy.perplexity(test).perplexity < by_count.perplexity(test).perplexity


def test_kneser_ney_pruned_to_its_words_has_their_frequencies():
    model = rescorer.train(["san francisco"] * 50 + ["a b", "c b", "d b"], order=2)
    assert model.predict("", 1, bos=False)[0].word in ("b", "</s>")
    pruned = dict(rescorer.prune(model, size=len(model.words())).predict("", None))
    assert pruned["francisco"] == pytest.approx(50 / 159, abs=0.03)
