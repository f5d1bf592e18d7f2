import json
import math
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
import rescorer
from rescorer import testing
from rescorer.plugins.registry import registry
from samples import assert_sums_to_one, corpora, queries, write, zipf_corpus

REFERENCES = {
    "add-k": reference.add_k,
    "add-k:0.25": partial(reference.add_k, k=0.25),
    "good-turing": reference.good_turing,
    "good-turing:threshold=3": partial(reference.good_turing, threshold=3),
    "witten-bell": reference.witten_bell,
    "absolute-discounting": reference.absolute_discounting,
    "absolute-discounting:discount=.5": partial(reference.absolute_discounting, discount=0.5),
    "kneser-ney": reference.kneser_ney,
    "modified-kneser-ney": reference.modified_kneser_ney,
    "jelinek-mercer:weight=0.6": partial(reference.jelinek_mercer, weight=0.6),
    "stupid-backoff": reference.stupid_backoff,
    "stupid-backoff:alpha=0.9": partial(reference.stupid_backoff, alpha=0.9),
    "mle": reference.maximum_likelihood,
}
NAMES = list(registry().entries("smoothing"))


def assert_matches_reference(smoothing, corpus, order, lines):
    counts = reference.Counts(corpus, order)
    plain = REFERENCES[smoothing](counts)
    expected = [reference.log_probability(plain, order, counts.words, line) for line in lines]
    model = rescorer.train(corpus, order=order, smoothing=smoothing)
    assert model.score(lines) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("smoothing", REFERENCES)
@settings(max_examples=30)
@given(corpus=corpora, order=st.integers(1, 4), lines=queries)
def test_each_matches_its_reference(smoothing, corpus, order, lines):
    assert_matches_reference(smoothing, corpus, order, corpus + lines)


def test_good_turing_where_its_discounts_are_defined(caplog):
    corpus = zipf_corpus(300, words=9_000)
    assert_matches_reference("good-turing", corpus, 2, zipf_corpus(20, seed=1))
    assert "irregular" not in caplog.text


@pytest.mark.parametrize("smoothing", sorted({*NAMES} - {"stupid-backoff"}))
@settings(max_examples=30)
@given(corpus=corpora, order=st.integers(1, 4), lines=queries, cutoff=st.integers(0, 2))
def test_each_sums_to_one_also_when_pruned_by_count(smoothing, corpus, order, lines, cutoff):
    model = rescorer.train(corpus, order=order, smoothing=smoothing, prune=[0, cutoff][:order])
    assert_sums_to_one(model, ["", *corpus[:3], *lines])


@pytest.mark.parametrize("smoothing", NAMES)
def test_each_keeps_the_contract(smoothing):
    testing.check_smoothing(smoothing)


@pytest.mark.parametrize(
    ("smoothing", "peer", "options"),
    [
        ("mle", "MLE", {}),
        ("add-k", "Laplace", {}),
        ("add-k:0.3", "Lidstone", {"gamma": 0.3}),
        ("stupid-backoff", "StupidBackoff", {}),
        ("witten-bell", "WittenBellInterpolated", {}),
        ("absolute-discounting:0.75", "AbsoluteDiscountingInterpolated", {"discount": 0.75}),
        ("kneser-ney:0.75", "KneserNeyInterpolated", {"discount": 0.75}),
    ],
)
def test_each_agrees_with_nltk(smoothing, peer, options):
    lm = pytest.importorskip("nltk.lm", reason="the peer nltk is not installed")
    corpus = zipf_corpus(200, words=30)
    model = rescorer.train(corpus, smoothing=smoothing)
    counts = reference.Counts(corpus, 3)
    # `<s>` is left out of nltk's vocabulary, so that V is the same.
    theirs = getattr(lm, peer)(order=3, vocabulary=lm.Vocabulary(model.words()[2:]), **options)
    theirs.fit([counts.plain.elements()])
    if hasattr(theirs, "estimator"):  # nltk leaves order 1 unsmoothed, which makes `<unk>` 0.
        theirs.estimator.unigram_score = dict(model.predict("", None, bos=False)).get
    for context in [ngram[:2] for ngram in counts.plain if len(ngram) == 3][::9]:
        if context[0] != "<s>":
            ours = dict(model.predict(" ".join(context), None))
            for word in model.words()[2:]:
                assert ours.get(word, 0) == pytest.approx(theirs.score(word, context), rel=1e-5)


def test_jelinek_mercer_fits_better_weights_than_any_one(cli):
    corpus, held_out, test = (zipf_corpus(2_000, seed) for seed in range(3))
    write("a.txt", corpus)
    options = ["--smoothing", "jelinek-mercer", "--held-out", write("b.txt", held_out)]
    cli("train", "a.txt", "-o", "m.rlm", *options)
    fitted = rescorer.load("m.rlm").perplexity(test).perplexity
    left_out = rescorer.train(corpus, smoothing="jelinek-mercer").perplexity(test).perplexity
    fixed = [
        rescorer.train(corpus, smoothing=f"jelinek-mercer:{weight}").perplexity(test).perplexity
        for weight in (0.1, 0.3, 0.5, 0.7, 0.9)
    ]
    assert max(fitted, left_out) < min(fixed)
    assert left_out == pytest.approx(fitted, rel=0.01)


def test_jelinek_mercer_finds_a_known_weight():
    """Order 1 has V = 3, so P(a) = P(</s>) = λ/2 + (1 - λ)/3. `<unk>` is 1/12 of the tokens."""
    held_out = ["a"] * 5_000 + ["z"] * 1_000
    model = rescorer.train(["a"], order=1, smoothing="jelinek-mercer", held_out=held_out)
    assert dict(model.predict("", None))["<unk>"] == pytest.approx(1 / 12, rel=0.01)


def test_stupid_backoff_has_no_perplexity_and_can_rank(cli, refused):
    cli("train", "-o", "m.rlm", "--smoothing", "stupid-backoff", stdin="red fox")
    assert "not probabilities" in refused("perplexity", "-m", "m.rlm", stdin="red fox")
    assert "not probabilities" in cli("info", "m.rlm").out
    cli("convert", "m.rlm", "m.arpa")
    assert "not probabilities" in refused("perplexity", "-m", "m.arpa", stdin="red fox")
    assert "not probabilities" in cli("convert", "m.rlm", "m.binary", "--to", "kenlm-trie").err
    assert cli("rank", "fox red", "red fox", "-m", "m.rlm").out.startswith("0.000000\tred fox")


def test_mle_names_the_first_unseen_ngram(cli):
    cli("train", "-o", "m.rlm", "--smoothing", "mle", stdin="the red fox ran\nthe red hen")
    write("a.txt", ["", "the red hen", "the red hen ran", "fox"])
    result = cli("perplexity", "a.txt", "-m", "m.rlm", "--json")
    assert "a.txt, line 3: 'red hen ran' has probability 0" in result.err
    figures = json.loads(result.out)
    assert (figures["perplexity"], figures["first_unseen"]) == ("inf", "red hen ran")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("add-k:k=0", "The smoothing add-k cannot take k=0"),
        ("add-k:k=nan", "The smoothing add-k cannot take k=nan"),
        ("add-k:0,5", "The smoothing add-k cannot take k=0,5"),
        ("add-k:gamma=1", "The smoothing add-k has no option 'gamma'. Its options are k."),
        ("mle:1", "The smoothing mle has no option '1'. It has none."),
    ],
)
def test_wrong_options_are_named(refused, spec, message):
    assert refused("train", "-o", "m.rlm", "--smoothing", spec, stdin="a").startswith(message)


def test_options_as_a_mapping():
    model = rescorer.train(["a"], order=1, smoothing={"name": "add-k", "k": 2})
    assert model.score(["a"], eos=False)[0] == pytest.approx(math.log(3 / 8))
    assert model.info()["smoothing"] == "add-k:k=2"
