import math
import random
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reference
import rescorer
from rescorer.plugin_api import split_text
from rescorer_plugins.models.arpa.numbers import parse_logs
from samples import queries, run_lmplz, zipf_corpus

ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-1\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\tred\t-0.3
-0.6\tfox\t-0.2

\\2-grams:
-0.1\t<s> red
-0.2\tred fox
-0.3\tfox </s>

\\end\\
"""
LINES = ["red fox", "fox red", "cat"]
LOG10_SCORES = [-0.6, -2.7, -2.2]


def load(text):
    Path("m.arpa").write_bytes(text.encode())
    return rescorer.load("m.arpa")


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        ARPA.replace("\t", " "),
        ARPA.replace("ngram 1=", "ngram  1=   "),
        ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n", " \n"),
        ARPA.replace("\n\n", "\n"),
        ARPA.replace("\n", "\n\n"),
        ARPA.replace("<unk>", "<UNK>"),
        ARPA.replace("-0.1", "-1E-1").replace("-99", "-inf"),
        ARPA.rstrip(),
        "\ufeff" + ARPA,
        "Made from a small corpus.\n\\end\\\n\n" + ARPA + "Thank you.\n",
    ],
)
def test_dialects_score_the_same(text):
    assert load(text).score(LINES) / math.log(10) == pytest.approx(LOG10_SCORES)


def test_missing_markers_are_named(caplog):
    text = ARPA.replace("-1\t<unk>\n", "").replace("-0.7\t</s>\n", "")
    model = load(text.replace("-0.3\tfox </s>\n", "").replace("=3", "=2").replace("=5", "=3"))
    assert "lacks <unk>" in caplog.text and "and </s>" in caplog.text
    assert model.score(["red fox"], eos=False)[0] == pytest.approx(-0.3 * math.log(10))
    assert model.score(["cat"], bos=False, eos=False)[0] == pytest.approx(math.log(1e-7))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARPA[: ARPA.index("-0.3\tfox <")], ", line 14: the model is cut off"),
        (ARPA.replace("2=3", "2=4"), ", line 12: the header promises 4 2-grams, and 3 follow"),
        (ARPA.replace("2=3", "3=3"), ", line 3: 'ngram 3=3' in place of `ngram 2=COUNT`"),
        (ARPA.replace("\\2-", "\\3-"), ", line 12: \\3-grams: in place of \\2-grams:"),
        (ARPA.replace("red fox", "red hen"), ", line 14: '-0.2\\tred hen' has a word that is not"),
        (ARPA.replace("red fox", "red"), ", line 14: '-0.2\\tred' is not a 2-gram entry"),
        (ARPA.replace("-0.4", "nan"), ", line 9: 'nan\\tred\\t-0.3' does not start with a log"),
        (ARPA.replace("-0.4", "0.4"), ", line 9: '0.4\\tred\\t-0.3' does not start with a log"),
        (ARPA.replace("-0.5", "-0,5"), ", line 7: '-99\\t<s>\\t-0,5' has a word too many, or"),
        (ARPA.replace("fox </s>", "red fox"), ": the 2-gram 'red fox' is listed twice"),
    ],
)
def test_faults_are_named(refused, text, message):
    Path("m.arpa").write_text(text)
    assert refused("info", "m.arpa").startswith("m.arpa" + message)


def test_text_that_is_all_unknown_gets_a_warning_with_the_cure(cli, tiny):
    assert "--tokenizer words" in cli("convert", tiny.save("t.rlm") or "t.rlm", "t.arpa").err
    warning = cli("score", "-m", "t.arpa", stdin="RED FOX").err
    assert "Every word is unknown" in warning and "--tokenizer words" in warning
    cured = cli("score", "-m", "t.arpa", "--tokenizer", "words", stdin="RED FOX")
    assert (cured.out, cured.err) == ("-1.991431\tRED FOX\n", "")


@given(
    st.lists(st.floats(-98, 98), min_size=1), st.sampled_from(["{:.7f}", "{:g}", "{!r}", "{:e}"])
)
def test_numbers_are_parsed_as_python_does(numbers, form):
    texts = [form.format(number) for number in numbers]
    found = parse_logs(split_text(" ".join(texts) + "\n"), np.arange(len(texts)))
    assert found == pytest.approx([float(text) * math.log(10) for text in texts], rel=1e-6)


@given(st.integers(0, 10**6), queries)
def test_a_pruned_file_with_gaps_scores_by_the_back_off_formula(seed, lines):
    rng, words = random.Random(seed), ["<s>", "</s>", "<unk>", *"abc"]
    orders = [
        [g for g in product(words, repeat=n) if n == 1 or rng.random() < 0.2] for n in (1, 2, 3, 4)
    ]
    logs = {g: (-rng.randrange(1, 30) / 2, rng.randrange(-9, 3) / 4) for o in orders for g in o}
    text = "\\data\\\n" + "".join(f"ngram {n}={len(o)}\n" for n, o in enumerate(orders, 1))
    for n, ngrams in enumerate(orders, 1):
        rng.shuffle(ngrams)
        text += f"\\{n}-grams:\n"
        text += "".join(f"{logs[g][0]} {' '.join(g)} {logs[g][1]}\n" for g in ngrams)
    plain = reference.backing_off({g: (10**p, 10**b) for g, (p, b) in logs.items()})
    expected = [reference.log_probability(plain, 4, words, line) for line in lines]
    model = load(text + "\\end\\\n")
    assert model.score(lines) == pytest.approx(expected, abs=1e-3)
    model.save("again.arpa")
    assert rescorer.load("again.arpa").score(lines) == pytest.approx(expected, abs=1e-3)


def test_the_written_text():
    load(ARPA).save("out.arpa")
    written = [line.split("\t") for line in Path("out.arpa").read_text().splitlines()]
    for ours, given_line in zip(written, ARPA.splitlines(), strict=True):
        theirs = given_line.split("\t")
        if len(theirs) == 1:
            assert ours == theirs
        else:
            assert ours[1] == theirs[1]
            for found, expected in zip(ours[::2], [*theirs[::2], "0"], strict=False):
                assert float(found) == pytest.approx(float(expected), abs=2e-7)


def test_probability_zero_survives_a_round_trip():
    rescorer.train(["a b"], order=2, smoothing="mle").save("m.arpa")
    assert rescorer.load("m.arpa").score(["a b", "b a"]).tolist() == [0, -math.inf]


@pytest.mark.parametrize("order", [2, 3, 5])
def test_kenlm_reads_our_file(kenlm, order):
    lines = zipf_corpus(300, seed=1)
    model = rescorer.train(zipf_corpus(3_000), order=order, tokenizer="whitespace")
    model.save("ours.arpa")
    peer = kenlm.Model("ours.arpa")
    for bos, eos in product([True, False], repeat=2):
        expected = [peer.score(line, bos=bos, eos=eos) * math.log(10) for line in lines]
        assert model.score(lines, bos=bos, eos=eos) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize("size", [4, 3_000])
def test_training_equals_lmplz(lmplz, order, size):
    corpus, lines = zipf_corpus(size), zipf_corpus(300, seed=1)
    peer = rescorer.load(run_lmplz(lmplz, corpus, "-o", order))
    model = rescorer.train(corpus, order=order, tokenizer="whitespace")
    assert model.info()["ngrams"] == peer.info()["ngrams"]
    assert model.score(lines) == pytest.approx(peer.score(lines), abs=1e-3)


@pytest.mark.parametrize("options", [[], ["--prune", 0, 1, 2]])
def test_we_read_the_file_of_lmplz(lmplz, kenlm, options):
    path, lines = run_lmplz(lmplz, zipf_corpus(3_000), "-o", 4, *options), zipf_corpus(300, seed=1)
    peer = kenlm.Model(path)
    expected = [peer.score(line) * math.log(10) for line in lines]
    assert rescorer.load(path).score(lines) == pytest.approx(expected, abs=1e-3)
