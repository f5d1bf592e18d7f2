import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from samples import EXAMPLES, assert_sums_to_one, corpora, queries, write

smoothings = st.sampled_from(["modified-kneser-ney", "good-turing", "add-k", "mle"])
models = st.builds(
    lambda corpus, order, smoothing, size: rescorer.train(
        corpus, order=order, smoothing=smoothing, max_words=size
    ),
    corpora,
    st.integers(1, 4),
    smoothings,
    st.integers(2, 5),
)


def unigrams(**counts):
    return rescorer.train([f"{w} {c}" for w, c in counts.items()], counts=True, smoothing="mle")


def test_probabilities_are_averaged_and_not_their_logs():
    mixed = rescorer.mix([unigrams(a=2, b=8), unigrams(a=4, c=6)], [0.5, 0.5])
    assert dict(mixed.predict()) == pytest.approx({"a": 0.3, "b": 0.4, "c": 0.3})


@settings(max_examples=40)
@given(st.lists(st.tuples(models, st.integers(1, 9)), min_size=2, max_size=3), queries)
def test_listed_ngrams_are_exact_and_every_context_sums_to_one(parts, lines):
    mixed, total = rescorer.mix(*zip(*parts, strict=True)), sum(weight for _, weight in parts)
    assert set(mixed.words()) == {word for model, _ in parts for word in model.words()}
    assert_sums_to_one(mixed, ["", *lines])
    for order in range(1, mixed.order + 1):
        for match in mixed.ngrams("* " * order, 15):
            *context, word = match.text.split()
            bos, text = context[:1] == ["<s>"], " ".join(context)
            expected = sum(w * dict(m.predict(text, None, bos=bos)).get(word, 0) for m, w in parts)
            assert math.exp(match.conditional) == pytest.approx(expected / total, rel=1e-4)


def test_em_finds_the_weights_that_made_the_text():
    rng = random.Random(0)
    held_out = [" ".join(rng.choices("abcz", [20, 50, 30, 5], k=50)) for _ in range(400)]
    mixed = rescorer.mix([unigrams(a=1, b=1), unigrams(b=1, c=1)], held_out=held_out)
    assert dict(mixed.predict()) == pytest.approx({"a": 0.2, "b": 0.5, "c": 0.3}, abs=0.01)


def test_adapting_the_default_model(cli, en):
    lines = [
        f"book {n} zorvik to {c}" for n in ("one", "two", "a") for c in ("oslo", "rome", "lima")
    ]
    cli("train", write("a.txt", lines[:5]), "-o", "mine.rlm")
    held_out = write("b.txt", [*lines[5:7], "the cat is cute"])
    assert (
        "mixture of 0." in cli("mix", "en", "mine.rlm", "--held-out", held_out, "-o", "m.rlm").err
    )
    mixed = rescorer.load("m.rlm")
    assert mixed.perplexity(lines[7:]).perplexity < en.perplexity(lines[7:]).perplexity / 10
    general = (EXAMPLES / "sentences.txt").read_text().splitlines()
    contexts = ["", "book a", *(" ".join(line.split()[:3]) for line in general[:5])]
    assert_sums_to_one(mixed, contexts)
    assert_sums_to_one(en, contexts, 1e-3)
    assert_sums_to_one(rescorer.prune(en, size=300_000), contexts)


@pytest.mark.parametrize(
    ("training", "mixing", "message"),
    [
        (["--tokenizer", "words:lowercase=false"], [], "have different tokenizers"),
        (["--backward"], [], "only one is backward"),
        (["--smoothing", "stupid-backoff"], [], "not probabilities"),
        ([], ["--weights", "1"], "Give 2 weights above 0"),
        ([], ["--weights", "1,nan"], "Give 2 weights above 0"),
        ([], ["--weights", "1,1", "--held-out", "-"], "not both"),
        ([], ["--held-out", "-"], "no words"),
    ],
)
def test_what_cannot_be_mixed(cli, refused, tiny, training, mixing, message):
    tiny.save("a.rlm")
    cli("train", "-o", "b.rlm", *training, stdin="blue jay")
    assert message in refused("mix", "a.rlm", "b.rlm", "-o", "m.rlm", *mixing)
