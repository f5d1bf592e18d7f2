"""Whatever we write, we read back the same, or else we refuse to write it."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.io.source import Source
from rescorer.io.streams import writing
from rescorer.io.word_lists import add_words, is_one_word, read_dictionary
from rescorer.ranking.inputs.lists import read_lists
from rescorer.ranking.weights_file import WeightsFile, read_weights, write_weights
from rescorer.transcripts.by_id import TextsById

# These are the characters and marks that some format, or some idea of a line, treats specially.
PIECES = [
    *"ab1é今🙂İ٣\u0301\u200c\ufeff\ufffe\ud800\0\x1b\x7f \t\n\r\v\f\x1c\x85\xa0\u2028\u3000",
    *"\\\"'#,;:=|()[]{}-&▁",
    *"||| |0-1| @@ &amp; amp; <s> <unk> <UNK> \\data\\ \\end\\ -1.5 007 null personal_ws-1".split(),
]
texts = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
MANY = settings(max_examples=200, report_multiple_bugs=False)


def is_refused(write, *arguments, **options):
    """Say whether writing was refused, and if so check that it left no file."""
    Path("out").unlink(missing_ok=True)
    try:
        write(*arguments, **options)
    except rescorer.RescorerError as error:
        assert str(error).endswith(".") and not Path("out").exists()
        return True
    return False


def spaced(text):
    return " ".join(text.replace("\ufeff", "").split())


def id_in_a_line(item):
    return "_".join(str(item.fields["id"]).split())


candidates = st.fixed_dictionaries({"text": texts, "scores": st.just({"声学": -1.5, "é": 2})})
records = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.sampled_from(["u1", "u2", 3]) | texts.filter(str.strip),
            "candidates": st.lists(candidates, min_size=1, max_size=2),
        }
    ),
    min_size=1,
    max_size=3,
)


def ranked_into(format, lists, model):
    """Write the lists, and return them as they were ranked, or [] if they are refused."""
    if is_refused(lambda: rescorer.rescore(lists, model).write("out", format)):
        return []
    return [*rescorer.rescore(lists, model)]


@MANY
@given(records)
def test_json_lines(tiny, lists):
    def content(item):
        return item.fields["id"], [(c.text, c.scores) for c in item.candidates]

    if ranked := ranked_into("jsonl", lists, tiny):
        assert [*map(content, read_lists("out").lists())] == [*map(content, ranked)]


@MANY
@given(records)
def test_moses_lists(tiny, lists):
    def content(item):
        rows = [(spaced(c.text), c.scores["声学"], c.scores["é"]) for c in item.candidates]
        return id_in_a_line(item), rows

    if ranked := ranked_into("moses", lists, tiny):
        assert [*map(content, read_lists("out").lists())] == [*map(content, ranked)]


@MANY
@given(records)
@pytest.mark.parametrize("format", ["kaldi", "trn", "text"])
def test_transcripts(tiny, format, lists):
    # The form of a transcript is told from most of its lines.
    lists = [{"id": f"u-{n}", "candidates": ["red fox"]} for n in range(100)] + lists
    if ranked := ranked_into(format, lists, tiny):
        found = [*TextsById(Source("out"))]
        assert [spaced(t.text) for t in found] == [spaced(r.candidates[0].text) for r in ranked]
        assert format == "text" or [t.id for t in found] == [*map(id_in_a_line, ranked)]


@settings(max_examples=100, report_multiple_bugs=False)
@given(st.lists(texts, min_size=1, max_size=4))
@pytest.mark.parametrize("form", ["rlm", "compact", "arpa", "kenlm-trie", "kenlm-probing"])
@pytest.mark.parametrize("tokenizer", ["whitespace", "characters"])
def test_models(form, tokenizer, lines):
    def train_and_save():
        models.append(rescorer.train(iter(["red fox", *lines]), order=2, tokenizer=tokenizer))
        models[0].save("out", to=form)

    models = []
    if not is_refused(train_and_save):
        read = rescorer.load("out", tokenizer=tokenizer if "kenlm" in form else None)
        assert sorted(read.words()) == sorted(models[0].words())
        assert read.score(lines) == pytest.approx(models[0].score(lines), abs=1e-4)


numbers = st.dictionaries(texts, st.floats(-1e6, 1e6) | st.floats(), max_size=3)


@MANY
@given(numbers, numbers, st.sampled_from([None, "no", "0123", "1e3"]))
def test_weights(weights, edits, name):
    def write():
        with writing("out") as stream:
            write_weights(file, stream)

    file = WeightsFile(weights or None, "asr", name, name, edits=edits, model=name, version=3)
    if not is_refused(write):
        assert read_weights("out") == file


@MANY
@given(st.lists(texts, max_size=3), st.sampled_from(["", "old", "old\r", "word,count\nold,3\n"]))
def test_word_lists(words, earlier):
    (path := Path("words.txt")).write_bytes(earlier.encode())
    known = read_dictionary(path)
    add_words(path, words)
    assert read_dictionary(path) == [*known, *filter(is_one_word, words)]


@pytest.mark.parametrize("format", ["jsonl", "moses"])
def test_what_looks_like_a_mark_is_not_refused_or_read_as_one(tiny, format):
    lists = [{"id": "007", "candidates": ["a |0-1| b ||| &amp;lt; 今"]}]
    assert ranked_into(format, lists, tiny)
    [read] = read_lists("out").lists()
    assert (read.fields["id"], read.candidates[0].text) == ("007", "a |0-1| b ||| &lt; 今")


@pytest.mark.parametrize(
    ("format", "ids", "message"),
    [
        ("trn", ["talk (1)"], r"cannot hold the '\('"),
        ("moses", ["a|b"], r"cannot hold the '\|'"),
        ("moses", ["-1.5"], "read as a score"),
        ("moses", ["a b", "a_b"], "would join two lists"),
        ("kaldi", ["caf\udce9"], "out: utf-8 cannot hold"),
    ],
)
def test_an_id_that_would_be_misread_is_named(tiny, format, ids, message):
    job = rescorer.rescore([{"id": id, "candidates": ["a"]} for id in ids], tiny)
    with pytest.raises(rescorer.RescorerError, match=message):
        job.write("out", format)


def test_words_with_joiners_are_added_and_a_compressed_list_is_left_whole():
    add_words(path := Path("words.txt"), [word := "می\u200cروم", "#comment", "1,2"])
    assert read_dictionary(path) == [word]
    with pytest.raises(rescorer.RescorerError, match="compressed"):
        add_words(Path("words.txt.gz"), [word])
