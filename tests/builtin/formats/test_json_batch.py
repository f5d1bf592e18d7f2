"""Reading JSON Lines as columns must give just what reading them list by list gives."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.plugin_api import Format, Source
from rescorer_plugins.formats.json_batch import JsonBatch
from rescorer_plugins.formats.jsonl import JsonLines
from samples import EXAMPLES, scored, write, write_lists

REGULAR = {"id": "a", **scored("red fox", ("red hen", -1), ("red fox", -1.25))}
TEXTS = st.lists(st.sampled_from([*"ab 'A.1\n\"é字", "red ", "fox "]), max_size=6).map("".join)


def outcome(path, model, format, **options):
    try:
        summary = rescorer.rescore(path, model, **options).write("out", format)
    except rescorer.RescorerError as error:
        return str(error)
    return Path("out").read_bytes(), summary


def assert_both_ways_agree(path, model, format="jsonl", **options):
    as_columns = outcome(path, model, format, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(JsonLines, "read_part", Format.read_part)
        assert outcome(path, model, format, **options) == as_columns
    return as_columns


@pytest.mark.parametrize("format", ["jsonl", "kaldi", "trn", "text", "moses"])
def test_real_lists_need_no_list_objects_and_give_the_same(en, format):
    [part] = Source(EXAMPLES / "nbest.jsonl").parts()
    assert isinstance(JsonLines().read_part(part), JsonBatch)
    weights = {"margin": 1, "lm:en": 0.2}
    written, summary = assert_both_ways_agree(EXAMPLES / "nbest.jsonl", en, format, weights=weights)
    assert written.count(b"\n") >= summary["lists"] == 120


def test_the_lists_are_made_only_for_the_first_part(tiny, monkeypatch):
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", 1_000)
    monkeypatch.setenv("RESCORER_THREADS", "1")
    places, read = set(), JsonBatch.lists.func

    def lists(batch):
        places.add((made := read(batch))[0].where)
        return made

    monkeypatch.setattr(JsonBatch, "lists", property(lists))
    summary = rescorer.rescore(write_lists("a.jsonl", [REGULAR] * 100), tiny).write("out")
    assert summary["lists"] == 100 and len(places) == 1


def second(**changes):
    return REGULAR | {"candidates": [REGULAR["candidates"][0], REGULAR["candidates"][1] | changes]}


@pytest.mark.parametrize(
    "odd",
    [
        *({"candidates": value} for value in ([], ["red"], None, [{"text": "red"}])),
        *({"reference": value} for value in (None, ["red"], 3, "red@@ dish", "")),
        *({key: "red"} for key in ("source", "context", "document", "confidence", "Reference")),
        *({"id": value} for value in (None, 7, "a b", "a(", "\0")),
        *(second(text=value) for value in (None, "re@@ d", "red@@", "<s> red", "a & b", "")),
        *(second(scores={"first_pass": value}) for value in (True, "-1", None, 1e101, 10**400)),
        *(second(scores=value) for value in (None, {}, {"first_pass": 0, "am": 1}, [1])),
        *(second(**{key: 1}) for key in ("total", "features", "speaker")),
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
def test_an_odd_record(tiny, odd, is_first):
    records = [REGULAR | odd, REGULAR][:: 1 if is_first else -1]
    for format in ("jsonl", "trn"):
        assert_both_ways_agree(write_lists("a.jsonl", records), tiny, format)


@pytest.mark.parametrize("between", ["", " ", "{", "\ufeff" + json.dumps(REGULAR), "[]"])
def test_an_odd_line(tiny, between):
    assert_both_ways_agree(write("a.jsonl", [*[json.dumps(REGULAR)] * 2, between]), tiny)


@pytest.mark.parametrize("key", ["a b", 'q"', "é", "key_0", "__class__", ""])
def test_any_key_passes_through(tiny, key):
    record = {key: [1, {"x": None}], "candidates": [{"text": "a", "scores": {key: 1}, key: "b"}]}
    written, _ = assert_both_ways_agree(write_lists("a.jsonl", [record] * 2), tiny)
    assert json.loads(written.splitlines()[1])[key] == record[key]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.tuples(TEXTS, st.integers(-3, 3)), min_size=1, max_size=4), min_size=1))
def test_any_texts(en, lists):
    records = [scored(candidates[-1][0], *candidates) for candidates in lists]
    assert_both_ways_agree(write_lists("a.jsonl", records), en)


@pytest.mark.parametrize("format", ["kaldi", "trn", "text"])
def test_places_and_line_numbers_run_on_across_parts(tiny, monkeypatch, format):
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", 300)
    ids = [{"id": 2 * n} if format == "text" else {} for n in range(40)]
    records = [id | {"candidates": [{"text": "red"}]} for id in ids]
    rescorer.rescore(write_lists("a.jsonl", records), tiny).write("out", format)
    lines = Path("out").read_text().splitlines()
    expected = {"kaldi": (40, "39 red"), "trn": (40, "red (39)"), "text": (79, "red")}
    assert (len(lines), lines[-1]) == expected[format]
