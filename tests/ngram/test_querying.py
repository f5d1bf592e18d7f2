"""Prediction, generation, look-up and explanation."""

import json
import math
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
import rescorer
from samples import corpora, sentences, write


def test_the_top_words_come_in_a_fixed_order(cli, tiny):
    tiny.save("t.rlm")
    assert cli("predict", "Red", "-m", "t.rlm", "-n", 2).out == "0.35\tfox\n0.35\then\n"
    found = json.loads(cli("predict", "red", "-m", "t.rlm", "--all", "--json").out)["predictions"]
    assert [item["word"] for item in found] == ["fox", "hen", "</s>", "red", "<unk>"]


@given(corpora, st.integers(1, 4), sentences)
def test_prediction_agrees_with_scoring(corpus, order, context):
    model = rescorer.train(corpus, order=order)
    for word, probability in model.predict(context, None):
        token = model.explain(f"{context} {word}")[len(context.split())]
        assert probability == pytest.approx(token.probability, rel=1e-4)


@given(corpora, st.integers(1, 4), sentences, sentences | st.just(""), st.booleans(), st.booleans())
def test_fillers_have_the_posterior_of_whole_sentences(corpus, order, left, right, ends, backward):
    model = rescorer.train(corpus, order=order, backward=backward)
    found = dict(model.predict(f"{left} _ {right}{'.' * ends}", None))
    markers = {"bos": ends} if backward else {"eos": ends}
    joint = np.exp(model.score([f"{left} {word} {right}" for word in found], **markers))
    assert list(found.values()) == pytest.approx(joint / joint.sum(), rel=1e-3)


def test_the_default_model_uses_both_sides(en):
    assert en.predict("the united _ of america")[0].word == "states"
    assert en.predict("_ york city")[0].word == "new"
    assert en.predict("thank")[0].word == "you"


def test_sampling_follows_the_distribution(tiny):
    random = np.random.default_rng(0)
    drawn = Counter(tuple(tiny.generate("red", seed=random).split()[1:2]) for _ in range(2_000))
    shares = [drawn[words] / 2_000 for words in [("fox",), ("hen",), (), ("red",)]]
    assert shares == pytest.approx(np.array([0.35, 0.35, 0.15, 0.1]) / 0.95, abs=0.03)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0.5, 0.3, 0.15, 0.05]),
        ({"temperature": 0}, [1, 0, 0, 0]),
        ({"temperature": 0.5}, [0.685, 0.247, 0.062, 0.007]),
        ({"temperature": 1e-300}, [1, 0, 0, 0]),
        ({"top_k": 2}, [0.625, 0.375, 0, 0]),
        ({"top_p": 0.9}, [0.526, 0.316, 0.158, 0]),
        ({"top_p": 0.4}, [1, 0, 0, 0]),
    ],
)
def test_temperature_top_k_and_top_p(options, expected):
    model = rescorer.train(["d 5", "c 15", "a 50", "b 30"], counts=True, smoothing="mle")
    drawn = Counter(model.generate(length=3_000, seed=0, **options).split())
    assert [drawn[word] / 3_000 for word in "abcd"] == pytest.approx(expected, abs=0.03)
    assert set(drawn) == {word for word, share in zip("abcd", expected, strict=True) if share}


def test_generation_is_seeded_and_runs_across_sentences(cli, tiny):
    tiny.save("t.rlm")
    command = ["generate", "RED", "-m", "t.rlm", "--length", 50, "--seed"]
    text = cli(*command, 1).out
    assert text == cli(*command, 1).out != cli(*command, 2).out
    assert text.startswith("RED") and len(text.split()) == 51 and len(text.splitlines()) > 5
    assert set(text.split()) == {"RED", "red", "fox", "hen"}
    assert cli("generate", "-m", "t.rlm", "--greedy", "-n", 2).out == "red fox\nred fox\n"


def test_greedy_generation_ends(caplog):
    assert len(rescorer.train(["a a a a a"], order=2).generate(temperature=0).split()) == 200
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    "arguments",
    [
        ["generate", "--temperature", "nan"],
        ["generate", "--top-p", 0],
        ["generate", "--top-k", 0],
        ["generate", "--length", 10**9],
        ["predict", "-n", 0],
        ["predict", "a _ b _"],
        ["ngrams", "a b c *"],
        ["score", "-m", "en", "-m", "en"],
    ],
)
def test_wrong_requests_are_refused(refused, arguments):
    assert refused(*arguments).count(". ") >= 1


@given(corpora, st.lists(st.sampled_from([*"ab**z", "<s>", "</s>"]), min_size=2, max_size=3))
def test_patterns_find_the_ngrams_of_the_text(corpus, pattern):
    model = rescorer.train(corpus)
    choices = [model.words() if part == "*" else [part] for part in pattern]
    expected = {*product(*choices)} & reference.Counts(corpus, 3).plain.keys()
    found = model.ngrams(" ".join(pattern), None)
    assert sorted(tuple(match.text.split()) for match in found) == sorted(expected)
    totals = [match.log_probability for match in found]
    assert totals == sorted(totals, reverse=True)
    for text, total, _ in found:
        markers = {"bos": text.startswith("<s>"), "eos": text.endswith("</s>")}
        assert total == pytest.approx(model.score([text], **markers)[0], abs=1e-4)


def test_patterns_in_english_and_chinese(cli):
    assert "\tuniversity of california\n" in cli("ngrams", "University of *").out
    cli("train", "-o", "zh.rlm", "--tokenizer", "jieba", stdin="他在这所大学读书\n我们的大学很大")
    assert "的 大学" in cli("ngrams", "*大学", "-m", "zh.rlm").out
    assert "No n-gram" in cli("ngrams", "zorvik *").err


def test_score_explains_each_token(cli, tiny):
    tiny.save("t.rlm")
    rows = [
        line.split()
        for line in cli("score", "-m", "t.rlm", "--explain", stdin="red cat").out.splitlines()
    ]
    assert [row[1:] for row in rows] == [
        ["red", "cat"],
        ["p=0.6", "2-gram", "red"],
        ["p=0.05", "unknown", "cat"],
        ["p=0.3", "1-gram", "</s>"],
    ]


def test_perplexity_reports_bits_and_hits(cli, tiny):
    tiny.save("t.rlm")
    command = ["perplexity", write("a.txt", ["red fox", "", " red cat "]), "-m", "t.rlm"]
    figures, bits = json.loads(cli(*command, "--json").out), -math.log2(0.1365 * 0.009)
    assert (figures["hits"], figures["oov"], figures["characters"]) == ([1, 4], 1, 16)
    assert figures["cross_entropy"] == pytest.approx(bits / 6)
    assert figures["bits_per_character"] == pytest.approx(bits / 16)
    assert "4 (66.67%)" in cli(*command).out


def test_gaps_and_a_last_space_with_characters():
    model = rescorer.train(
        ["in a way", "in a way", "in a way", "is it"], order=5, tokenizer="characters"
    )
    assert model.predict("in _ way")[0].word == model.predict("in ")[0].word == "a"
    assert [match.text for match in model.ngrams("<s> *")] == ["<s> i"]
