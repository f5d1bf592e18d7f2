"""Properties of the parsers: what is written is read back, and damage is refused or harmless."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.ranking.inputs.lists import read_lists
from samples import ROOT, corpora, queries, write

letters = st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff<")
words = st.text(letters.filter(lambda c: not c.isspace()), min_size=1, max_size=12)
lines = st.lists(words | st.sampled_from(["-1", "\\end\\", "ngram"]), min_size=1, max_size=5)
candidates = st.tuples(
    st.lists(words.filter(lambda w: not {*w} & {*'|"'}), max_size=4).map(" ".join),
    st.floats(-1e6, 1e6),
)
# Best first, as decoders give them.
lists = st.lists(
    st.lists(candidates, min_size=1, max_size=4).map(lambda c: sorted(c, key=lambda c: -c[1])),
    min_size=1,
    max_size=4,
)


def rows(given):
    return [(id, k, *pair) for id, each in enumerate(given) for k, pair in enumerate(each, 1)]


def table(given, delimiter):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(
        [["id", "rank", "text", "score"], *rows(given)]
    )
    return [stream.getvalue()]


WRITERS = {
    "jsonl": lambda given: [
        json.dumps({"candidates": [{"text": t, "scores": {"first_pass": s}} for t, s in each]})
        for each in given
    ],
    "hyporadise": lambda given: [
        json.dumps(
            [dict(zip(("input", "score"), zip(*c, strict=True), strict=True)) for c in given]
        )
    ],
    "moses": lambda given: [f"{id} ||| {t} ||| f= 0 ||| {s}" for id, _, t, s in rows(given)],
    "fairseq": lambda given: [f"H-{id}\t{s}\t{t}" for id, _, t, s in rows(given)],
    "csv": lambda given: table(given, ","),
    "tsv": lambda given: table(given, "\t"),
}


@settings(max_examples=25)
@given(lists)
@pytest.mark.parametrize("format", WRITERS)
def test_lists_are_recognised_and_read_as_written(format, given):
    found = read_lists(write("a", WRITERS[format](given)), keep_marks=True).lists()
    assert [[(c.text, c.scores["first_pass"]) for c in item.candidates] for item in found] == given


@settings(max_examples=25)
@given(st.lists(lines.map(" ".join), min_size=1, max_size=6), st.integers(1, 5))
@pytest.mark.parametrize("name", ["m.arpa", "m.rlm"])
def test_a_model_of_any_words_is_read_as_written(name, corpus, order):
    model = rescorer.train(write("a.txt", corpus), order=order, tokenizer="whitespace")
    model.save(name)
    again, texts = rescorer.load(name), [*corpus, " ".join(corpus)[::-1]]
    assert again.words() == model.words()
    assert again.score(texts) == pytest.approx(model.score(texts), abs=1e-4)


@settings(max_examples=25)
@given(corpora, queries, st.integers(1, 4))
def test_a_sphinx_file_scores_as_the_model_it_was_made_from(pocketsphinx, corpus, texts, order):
    model = rescorer.train([*corpus, "a b"], order=order, tokenizer="whitespace")
    model.save("m.arpa")
    peer = pocketsphinx.NGramModel.readfile("m.arpa")
    peer.write("m.bin", peer.str_to_type("bin"))
    assert rescorer.load("m.bin").score(texts) == pytest.approx(model.score(texts), abs=1e-2)


def test_fuzzing_with_every_index_checked(pocketsphinx):
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(Path.cwd() / "code")}
    command = [sys.executable, ROOT / "tests/fuzzing.py", "150"]
    result = subprocess.run(command, env=checked, stdout=subprocess.PIPE, check=True, timeout=900)
    assert all(0 < each["refused"] < each["tried"] for each in json.loads(result.stdout).values())
