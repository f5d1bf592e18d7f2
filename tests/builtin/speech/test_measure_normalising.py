"""How `measure` normalises, and which references it takes."""

import json

import pytest

from samples import write


def measured(cli, *arguments):
    return json.loads(cli("measure", *arguments, "--json").out)


@pytest.mark.parametrize(
    ("text", "options", "label"),
    [
        ("We sold 21 cars.", [], "spoken"),
        ("we sold twenty one bars", [], "none"),
        ("We sold 21 cars.", ["--normalise", "whisper"], "whisper"),
        ("We sold 21 cars.", ["--ignore-case"], "case"),
    ],
)
def test_a_transcript_has_the_figure_that_rescore_gives_it(cli, text, options, label):
    write("lists", [json.dumps({"reference": "we sold twenty one cats", "candidates": [text]})])
    summary = json.loads(cli("rescore", "lists", "-o", "out.jsonl", "--json", *options).out)
    figures = measured(cli, "out.jsonl", *options)
    assert figures["wer"] == pytest.approx(summary["rescored"])
    assert figures["normalisation"] == summary["normalisation"] == label
    assert f"Normalisation: {label}" in cli("measure", "out.jsonl", *options).out


def test_all_transcripts_are_normalised_alike_in_any_order(cli):
    write("ref", ["we sold cars"])
    write("written", ["We sold cars."])
    for files in (["ref", "written"], ["written", "ref"]):
        figures = measured(cli, *files, "--reference", "ref")
        assert [each["wer"] for each in figures["transcripts"]] == [0, 0]


def test_a_part_of_the_references_must_be_asked_for(cli, refused):
    write("ref", ["u_1 yes please", "u_2 no thanks"])
    write("hyp", ["u_2 no tanks"])
    assert "--partial" in refused("measure", "hyp", "--reference", "ref")
    figures = measured(cli, "hyp", "--reference", "ref", "--partial")
    assert (figures["utterances"], figures["wer"], figures["references"]) == (1, 50, ["ref"])


@pytest.mark.parametrize(("metric", "wrong"), [("wer", "气"), ("wer:segmented=true", "天气")])
def test_the_alignments_have_the_units_of_the_metric(cli, metric, wrong):
    write("ref", ["今天 天气 very 好"])
    write("hyp", ["今天 天汽 very 好"])
    figures = measured(cli, "hyp", "--reference", "ref", "--metric", metric)
    assert [error["reference"] for error in figures["commonest_errors"]] == [wrong]
