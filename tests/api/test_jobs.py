"""Python gets what the commands print: summaries, cross-validation and tuned correctors."""

import json
from pathlib import Path

import pytest
import yaml

import rescorer
from samples import EXAMPLES, read_lists, write_lists

PAIRS = EXAMPLES / "spelling.tsv"


@pytest.fixture(autouse=True)
def _lists(en):
    lists = read_lists(EXAMPLES / "nbest.jsonl")
    write_lists("dev.jsonl", lists[:9])
    write_lists("test.jsonl", lists[9:18])


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ([], {}),
        (["--folds", 3, "--seed", 1], {"folds": 3, "seed": 1}),
        (["--tune", "dev.jsonl", "--ignore-case"], {"tune": "dev.jsonl", "ignore_case": True}),
    ],
)
def test_rescore_is_the_command(cli, arguments, options):
    printed = json.loads(cli("rescore", "test.jsonl", *arguments, "-o", "a", "--json").out)
    assert printed["gain"] == pytest.approx(printed["first_pass"] - printed["rescored"])

    def as_printed(summary):
        return json.loads(json.dumps(summary))

    assert as_printed(rescorer.rescore("test.jsonl", **options).write("b")) == printed
    assert Path("a").read_bytes() == Path("b").read_bytes()
    assert as_printed(rescorer.rescore("test.jsonl", **options).summary()) == printed
    job = rescorer.rescore("test.jsonl", **options)
    ranked = [next(job), *job]
    assert [item.candidates[0].text for item in ranked] == [
        r["candidates"][0]["text"] for r in read_lists("a")
    ]
    assert as_printed(job.summary(ranked)) == printed
    with pytest.raises(rescorer.RescorerError, match="ranked already"):
        job.summary()


def test_records_can_be_tuned_on_and_an_input_is_never_overwritten():
    records = iter(read_lists("dev.jsonl"))
    assert rescorer.rescore(records, tune=records).summary()["lists_tuned_on"] == 9
    with pytest.raises(rescorer.RescorerError, match="also an input"):
        rescorer.rescore("test.jsonl", tune="dev.jsonl").write("dev.jsonl")
    with pytest.raises(rescorer.RescorerError, match="also an input"):
        rescorer.fit("dev.jsonl").save("dev.jsonl")


def test_fit_is_the_command_tune(cli):
    printed = json.loads(cli("tune", "dev.jsonl", "--folds", 3, "-o", "a", "--json").out)
    fitted = rescorer.fit("dev.jsonl", folds=3)
    fitted.save("b")
    assert fitted.metric.label.startswith("WER")
    assert json.loads(json.dumps(fitted.summary())) == printed
    assert Path("a").read_bytes() == Path("b").read_bytes()
    assert yaml.safe_load(yaml.safe_dump(rescorer.tune("dev.jsonl"))) == fitted.weights


def test_a_corrector_is_tuned_on_a_file_or_on_pairs(cli):
    printed = json.loads(cli("tune", PAIRS, "--app", "spelling", "-o", "a", "--json").out)
    pairs = [line.split("\t") for line in PAIRS.read_text().splitlines()]
    fitted = rescorer.fit(pairs, app="spelling")
    fitted.save("b")
    assert fitted.summary() == printed and Path("a").read_bytes() == Path("b").read_bytes()
    saved = yaml.safe_load(Path("b").read_text())
    assert [*saved] == ["version", "app", "model", "thresholds", "weights", "edits"]
    assert saved["thresholds"]["first_pass"] == fitted.weights["threshold"]
    text = "\n".join(typed for typed, _ in pairs)
    tuned = rescorer.correct(text, weights=rescorer.tune(PAIRS, app="spelling"))
    assert tuned == rescorer.correct(text, weights="b") != rescorer.correct(text)


@pytest.mark.parametrize("pairs", [[], [("a", "b", "c")], [("a", None)], [{"candidates": ["a"]}]])
def test_what_is_no_pair_is_refused(pairs):
    with pytest.raises(rescorer.RescorerError, match="typed text, meant text"):
        rescorer.tune(pairs, app="spelling")


@pytest.mark.parametrize("option", ["--folds=5", "--metric=wer", "--seed=1", "--tokenizer=words"])
def test_a_corrector_refuses_the_options_for_lists(refused, option):
    error = refused("tune", PAIRS, "--app", "spelling", option, "-o", "w")
    assert error.startswith(f"{option.partition('=')[0]} is not for --app spelling")
