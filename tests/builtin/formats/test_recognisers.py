"""The files of particular toolkits and services, with the oddities that they really have."""

import json
from pathlib import Path

import jiwer
import numpy as np
import pytest

from rescorer.ranking.inputs.lists import read_lists
from samples import write, write_lists


def read(path, **options):
    return [
        [(each.text, each.scores.get("first_pass")) for each in item.candidates]
        for item in read_lists([path], **options).lists()
    ]


def texts(path):
    return [[text for text, _ in item] for item in read(path)]


def test_sphinx_markers_in_references_are_not_words(cli, tiny):
    tiny.save("t.rlm")
    write_lists("l.jsonl", [{"id": "u1", "candidates": [{"text": "turn it of"}]}])
    reference = write("ref.txt", ["<s> turn it off </s> (u1)"])
    options = "-m", "t.rlm", "--reference", reference, "--json", "-o", "out"
    summary = json.loads(cli("rescore", "l.jsonl", *options).out)
    assert summary["first_pass"] == pytest.approx(100 * jiwer.wer("turn it off", "turn it of"))


@pytest.mark.parametrize(
    ("names", "format"),
    [
        (("words_text", "acwt", "lmwt.withlm"), None),
        (("text", "am", "graph"), "kaldi:ac_cost=am,lm_cost=graph"),
    ],
)
def test_the_folder_of_rnnlmrescore(names, format):
    Path("k").mkdir()
    contents = ["u-1 the cat", "u-2 a cat"], ["u-1 100.5", "u-2 120"], ["u-1 5", "u-2 7"]
    for name, lines in zip(names, contents, strict=True):
        write(f"k/{name}", lines)
    assert read("k", format=format) == [[("the cat", -15.05), ("a cat", -19)]]


def test_costs_are_never_taken_for_systems(refused):
    Path("k").mkdir()
    write("k/hyps", ["u-1 the cat", "u-2 a cat"])
    write("k/am", ["u-1 100.5", "u-2 120"])
    assert "kaldi:ac_cost=FILE" in refused("rescore", "k")


def test_ctranslate2_needs_its_beam_size(refused):
    path = write("out.txt", ["-0.5 ||| the cat", "-1 ||| a cat", "-0.2 ||| hi", "-3 ||| high"])
    assert read(path, format="ctranslate2:beam_size=2") == [
        [("the cat", -0.5), ("a cat", -1)],
        [("hi", -0.2), ("high", -3)],
    ]
    for options in ([], ["--format", "moses"]):
        assert "ctranslate2:beam_size=N" in refused("rescore", path, *options)
    assert "the score rises inside a beam" in refused(
        "rescore", path, "--format", "ctranslate2:beam_size=3"
    )


def test_vosks_empty_result_is_no_list():
    results = [{"alternatives": [{"text": text, "confidence": 1.0}]} for text in ("", " hi", "")]
    assert texts(write_lists("v.json", results)) == [["hi"]]


def result(*transcripts, **more):
    return {"alternatives": [{"transcript": text} for text in transcripts], **more}


def test_googles_interim_and_words_only_results_are_no_lists():
    stream = [[result("the", stability=0.1)], [result("the cat", "a cat", isFinal=True)]]
    path = write_lists("stream.json", [{"results": results} for results in stream])
    assert texts(path) == [["the cat", "a cat"]]
    diarised = [result("hi"), {"alternatives": [{"words": [{"word": "hi", "speakerTag": 1}]}]}]
    assert texts(write_lists("g.json", [{"results": diarised}])) == [["hi"]]


def test_googles_batch_of_files():
    file = {"inlineResult": {"transcript": {"results": [result("the cat", "a cat")]}}}
    path = write_lists("g.json", [{"results": {"gs://b/1.wav": file, "gs://b/2.wav": file}}])
    assert texts(path) == [["the cat", "a cat"]] * 2


def test_espnet1():
    output = [
        {"rec_text": f"▁{word}▁cat<eos>", "score": score, "text": "the cat"}
        for word, score in (("the", -1.5), ("a", -2))
    ]
    path = write_lists("data.json", [{"utts": {"u1": {"output": output, "utt2spk": "s"}}}])
    assert read(path) == [[("the cat", -1.5), ("a cat", -2)]]
    assert next(read_lists(path).lists()).references == ["the cat"]


def test_errors_give_the_true_cause(refused):
    np.savez("x.npz", logits=np.zeros((3, 4)))
    assert "an array of numbers" in refused("rescore", "x.npz")
    write("long.csv", ["id,text", f"a,{'x' * 140_000}"])
    assert "longer than 131,072 characters" in refused("rescore", "long.csv")
    write_lists("l.jsonl", [{"candidates": [{"text": "a"}]}])
    assert "times" in refused("rescore", "l.jsonl", "--output-format", "ctm")
