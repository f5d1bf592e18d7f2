"""The normaliser in tuning, in summaries and in experiments."""

import csv
from pathlib import Path

import pytest
import yaml

import rescorer
from rescorer.errors import RescorerError
from samples import scored, write_lists

# The second candidate has the references' format, and a wrong word. The first has none.
WRITTEN = [
    scored(
        f"we paid four dollars fifty for {thing}",
        (f"We paid $4.50 for {thing}.", -1),
        (f"we played four dollars fifty for {thing}", -2),
    )
    for thing in "tea milk bread rice salt soap oil jam ham fish eggs wine".split()
]


def summary(lists, **options):
    return rescorer.rescore(lists, "none", **options).summary()


def test_tuning_does_not_trade_words_for_formatting():
    fair, raw = summary(WRITTEN, folds=3), summary(WRITTEN, folds=3, normalise="none")
    assert (fair["normalisation"], fair["normalisation_is_chosen"]) == ("spoken", True)
    assert (fair["first_pass"], fair["gain"], fair["changed"]) == (0, 0, 0)
    assert (raw["normalisation"], raw["normalisation_is_chosen"]) == ("none", False)
    assert raw["gain"] > 50 and raw["changed"] == len(WRITTEN)


def test_the_summary_and_the_weights_name_it_and_the_texts_stay(cli):
    write_lists("lists", WRITTEN)
    ran = cli("rescore", "lists", "-m", "none", "--output-format", "text")
    assert "Normalisation: spoken, since" in ran.err and "We paid $4.50 for tea.\n" in ran.out
    told = cli("tune", "lists", "-m", "none", "--normalise", "whisper", "-o", "w.yaml").out
    assert "Normalisation: whisper\n" in told and "whisper" in Path("w.yaml").read_text()
    assert summary(WRITTEN, weights="w.yaml")["lists_tuned_on"] == len(WRITTEN)


@pytest.mark.parametrize(
    ("options", "label"),
    [
        ({"metric": "cer"}, "spoken"),
        ({"metric": "bleu"}, "none"),
        ({"metric": "wer", "app": "translation"}, "none"),
        ({"ignore_case": True}, "case"),
        ({"metric": "wer:lowercase=true,punctuation=false"}, "case, punctuation"),
        ({"normalise": "basic", "ignore_case": True}, "basic"),
    ],
)
def test_only_error_rates_of_speech_choose_and_only_unasked(options, label):
    assert summary(WRITTEN, **options)["normalisation"] == label


def test_any_metric_is_normalised_and_its_signature_says_so():
    figures = summary(WRITTEN, metric="bleu", normalise="spoken")
    assert figures["first_pass"] == pytest.approx(100)
    assert figures["signature"].endswith("|normalise:spoken")
    assert "case:lc" in summary(WRITTEN, metric="chrf", ignore_case=True)["signature"]


def test_the_first_lists_choose_for_all():
    plain = [scored("we paid", ("we paid", -1))]
    figures = summary(WRITTEN * 10 + plain * 4_000 + WRITTEN)
    assert (figures["normalisation"], figures["first_pass"]) == ("spoken", 0)


@pytest.mark.parametrize("metric", ["wer", "cer"])
def test_spaces_beside_chinese_do_not_count(metric):
    texts = "这个 project 的 deadline 是下个星期五", "这个project的deadline是下个星期五"
    figures = summary([scored(texts[0], (texts[1], 0))], metric=metric)
    assert (figures["first_pass"], figures["normalisation"]) == (0, "none")


def test_wer_counts_chinese_by_character_and_english_by_word():
    assert summary([scored("这个project的", ("这个product的", 0))], metric="wer")["rescored"] == 25


def test_an_unknown_name_is_refused_before_any_work():
    for start in (lambda **o: rescorer.tune(WRITTEN, "none", **o), rescorer.Decoder):
        with pytest.raises(RescorerError, match="no normaliser 'wisper'"):
            start(normalise="wisper")


def evaluated(**task):
    tasks = {"asr": {"test": str(write_lists("lists", WRITTEN)), **task}}
    Path("config.yaml").write_text(yaml.safe_dump({"models": {"en": "en"}, "tasks": tasks}))
    return rescorer.evaluate("config.yaml", "out")["tasks"]["asr"]


def test_an_experiment_names_it_everywhere_and_reruns_when_it_changes():
    task = evaluated(metrics=["wer", "chrf"])
    assert [each["normalisation"] for each in task["metrics"].values()] == ["spoken", "none"]
    assert task["baseline"]["wer"]["value"] == 0 and "normalise:spoken/none" in task["signature"]
    assert "asr WER (spoken)" in Path("out/results.md").read_text()
    assert "Normalisation: spoken" in Path("out/report.html").read_text()
    rows = csv.DictReader(Path("out/results.csv").read_text().splitlines())
    assert {row["asr WER normalisation"] for row in rows} == {"spoken"}
    assert evaluated(metrics=["wer", "chrf"], normalise="none")["baseline"]["wer"]["value"] > 50
    with pytest.raises(RescorerError, match=r"config.yaml, line \d+.*no normaliser"):
        evaluated(normalise="wisper")
