import gzip
import json
from itertools import count, islice
from pathlib import Path

import pytest

import rescorer
from samples import EXAMPLES, read_lists, scored, write, write_lists

GOOD = json.dumps(scored("I am happy", ("I ma happy", -1), ("I am happy", -1.5)))


def test_the_summary(cli):
    write("a.jsonl", [GOOD])
    result = cli("rescore", "a.jsonl", "-o", "out.jsonl")
    rows = [" ".join(line.split()) for line in result.out.splitlines()]
    assert {"First pass 33.33 1 0 0", "Rescored 0.00 0 0 0", "Weights, untuned"} <= set(rows)
    perplexity = rescorer.load().perplexity(["I am happy"]).perplexity
    assert f"en {perplexity:.2f} {perplexity:.2f} 0.00%" in rows
    assert "untuned" in result.err


def test_without_an_output_file_the_summary_goes_to_standard_error(cli):
    result = cli("rescore", stdin='{"candidates": ["I ma happy", "I am happy"]}')
    assert json.loads(result.out)["candidates"][0]["text"] == "I am happy"
    assert "New winners: 1" in result.err and "WER" not in result.err


def test_the_total_is_the_weighted_sum_of_the_features(cli):
    lists = EXAMPLES / "nbest.jsonl"
    result = cli("rescore", lists, "--tune", lists, "-o", "out.jsonl", "--json")
    weights = json.loads(result.out)["weights"]
    for record in read_lists("out.jsonl"):
        totals = [c["total"] for c in record["candidates"]]
        parts = [
            sum(c["features"][n] * w for n, w in weights.items()) for c in record["candidates"]
        ]
        assert totals == sorted(totals, reverse=True) == pytest.approx(parts)


def test_the_features(tiny):
    tiny.name = "t"
    [item] = rescorer.rescore([scored(None, ("red fox", -90), ("Red cat-fish!", -1))], tiny)
    assert item.candidates[0].features == {
        "score:first_pass": -1,
        "margin": 0,
        "copies": 0,
        "dropped_letters": 0,
        "length": 2,
        "punctuation": 2,
        "rank": 1,
        "lm:t": tiny.score(["red cat fish"])[0],
        "oov:t": 2,
    }


def test_records_keep_their_order_keys_duplicates_and_empty_texts(cli):
    records = [
        {"id": 7, "speaker": {"名": [1.5, None]}, "candidates": ["yes", {"text": "yes", "n": 2}]},
        {"id": 3, "source": "ja", "candidates": [""]},
    ]
    cli("rescore", write_lists("a.jsonl", records), "-o", "out.jsonl.gz")
    first, second = map(json.loads, gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines())
    assert [c.get("n") for c in first["candidates"]] == [None, 2]
    assert [c["text"] for c in second["candidates"]] == [""]
    for written, record in zip((first, second), records, strict=True):
        assert written | {"candidates": 0} == record | {"candidates": 0}


def test_lists_are_streamed():
    endless = ({"id": n, "candidates": ["a", "b"][: 1 + n % 2]} for n in count())
    assert [item.fields["id"] for item in islice(rescorer.rescore(endless), 3)] == [0, 1, 2]


def test_each_model_adds_features_and_an_unsmoothed_one_can_rank(tiny):
    mle = rescorer.train(["red fox"], order=2, smoothing="mle")
    ranked = rescorer.rank(["fox red", "red red fox", "red fox"], [mle, tiny])
    assert [c.features["lm:model"] for c in ranked] == [0, -30, -90]
    assert ranked[0].total == pytest.approx(ranked[0].features["lm:model#2"] / 2)


def test_rank_prints_the_best_first(cli, en):
    best, worst = en.score(["I am happy", "I ma happy"])
    assert cli("rank", "I ma happy", "I am happy").out == (
        f"{best:.6f}\tI am happy\n{worst:.6f}\tI ma happy\n"
    )


@pytest.mark.parametrize(
    "text",
    [f"\ufeff{GOOD}\r\n{GOOD}", f"\n{GOOD}\n \n{GOOD}\n\n", f"{GOOD}\r\ufeff{GOOD}\r"],
)
def test_files_as_people_save_them(cli, text):
    assert cli("rescore", stdin=text).out == cli("rescore", stdin=f"{GOOD}\n{GOOD}\n").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (GOOD[:-9], "not valid JSON"),
        (GOOD.replace("-1.5", "NaN"), '"first_pass" is NaN'),
        (GOOD.replace("-1.5", "-Infinity"), '"first_pass" is -Infinity'),
        (GOOD.replace("-1.5", "null"), 'the score "first_pass" of candidate 2 is null'),
        (GOOD.replace("-1.5", '"-1,5"'), "the score \"first_pass\" of candidate 2 is '-1,5'"),
        (GOOD.replace("reference", "Reference"), 'the key "Reference" must be written'),
        ('{"candidates": ["a"]}', 'candidate 1 lacks the score "first_pass"'),
        ('{"candidates": ["a"], "reference": ["a", "b"]}', '"reference" is a list'),
        ('{"candidates": []}', 'the "candidates" list is empty'),
        ('{"candidates": [1]}', "candidate 1 has no text"),
        ('{"hyps": ["a"]}', 'there is no "candidates" list'),
        ("[1]", "the record is not an object"),
        ('{"a":' * 100_000, "not valid JSON"),
        (json.dumps({"candidates": [""] * 100_001}), "over 100,000 candidates"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_record_is_named_and_the_earlier_output_stays(refused, line, message):
    write("a.jsonl", [GOOD, "", line])
    write("out.jsonl", ["earlier"])
    assert refused("rescore", "a.jsonl", "-o", "out.jsonl").startswith(
        f"a.jsonl, line 3: {message}"
    )
    assert Path("out.jsonl").read_text() == "earlier\n"
    assert sorted(path.name for path in Path().iterdir()) == ["a.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("record", "key"),
    [
        ({"candidates": ["a", "b"], "scores": [-1, -2]}, "scores"),
        ({"candidates": [{"text": "a", "am_score": -3}]}, "am_score"),
        ({"score": 1, "reference": "a", "candidates": [{"text": "a", "score": -3}]}, "score"),
        ({"ref": "a", "candidates": ["a"]}, "ref"),
    ],
)
def test_a_key_that_looks_meant_for_us_is_not_dropped_in_silence(cli, record, key):
    assert f'the key "{key}" is not used' in cli("rescore", stdin=json.dumps(record)).err


def test_many_errors_of_case_get_a_note(cli):
    record = {"reference": "The Cat Is So Cute", "candidates": ["the cat iS so cute"]}
    assert (
        "Case alone accounts for 100% of the errors. Pass --ignore-case."
        in cli("rescore", stdin=json.dumps(record)).err
    )


def test_weights_follow_files_of_one_name_in_any_order(cli, tiny):
    for folder, model in (("a", tiny), ("b", rescorer.train(EXAMPLES / "sentences.txt"))):
        Path(folder).mkdir()
        model.save(f"{folder}/lm.rlm")
    cli("tune", EXAMPLES / "dev.jsonl", "-m", "a/lm.rlm", "-m", "b/lm.rlm", "-o", "w.yaml")
    results = [
        [
            item.candidates[0].text
            for item in rescorer.rescore(EXAMPLES / "dev.jsonl", models, weights="w.yaml")
        ]
        for models in (["a/lm.rlm", "b/lm.rlm"], ["b/lm.rlm", "a/lm.rlm"])
    ]
    assert results[0] == results[1]
