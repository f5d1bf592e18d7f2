"""Tuning, and what `decode` writes for people and for other commands."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import rescorer
from samples import EXAMPLES, read_lists, write
from speech_samples import LETTERS, SLF, said

LINES = (EXAMPLES / "everyday.txt").read_text().lower().splitlines()
TEXTS = {
    f"s{n % 2}-{n}": " ".join(re.findall("[a-z']+", line)) for n, line in enumerate(LINES[:24])
}


@pytest.fixture(autouse=True)
def _files(en):
    Path("vocab.json").write_text(json.dumps(LETTERS))
    Path("config.json").write_text('{"conv_stride": [5, 2, 2, 2, 2, 2, 2]}')
    frames = {id: said(text, noise=4, seed=n) for n, (id, text) in enumerate(TEXTS.items())}
    np.savez("dev.npz", **frames)
    write("text", [f"{id} {text.upper()}" for id, text in TEXTS.items()])


def summary(cli, *options):
    command = "decode", "dev.npz", "--beam", 16, "--reference", "text", "--json", "-o", "out.jsonl"
    return json.loads(cli(*command, *options).out)


def test_tuning_helps_and_its_weights_can_be_kept(cli):
    with np.load("dev.npz") as arrays:  # The untuned model is too heavy for such flat scores.
        flat = {id: frames / 4 for id, frames in arrays.items()}
    np.savez("dev.npz", **flat)
    untuned = summary(cli)
    tuned = summary(cli, "--tune", "dev.npz", "--save-weights", "w.yaml", "--regularisation", 0)
    assert tuned["oracle"] <= tuned["rescored"] < min(untuned["rescored"], untuned["first_pass"])
    assert tuned["lists_tuned_on"] == 24 and "confidence_slope" in Path("w.yaml").read_text()
    written = Path("out.jsonl").read_text()
    assert summary(cli, "--weights", "w.yaml")["rescored"] == tuned["rescored"]
    assert Path("out.jsonl").read_text() == written
    words = [w for item in read_lists("out.jsonl") for w in item["candidates"][0]["words"]]
    mean = np.mean([word["confidence"] for word in words])
    assert mean == pytest.approx(1 - tuned["rescored"] / 100, abs=0.06)
    decoder = rescorer.Decoder(beam=16)
    assert decoder.tune("dev.npz", "text", regularisation=0) == tuned["weights"]


def test_references_in_another_convention_are_normalised(cli):
    plain = summary(cli)
    write("text", [f"{id} {text.capitalize()}." for id, text in TEXTS.items()])
    written, raw = summary(cli), summary(cli, "--normalise", "none")
    assert [each["normalisation"] for each in (plain, written, raw)] == ["case", "spoken", "none"]
    assert written["rescored"] == pytest.approx(plain["rescored"], abs=1)
    assert raw["rescored"] > plain["rescored"] + 10


def test_cross_validation_measures_every_utterance_once(cli):
    folded = summary(cli, "--folds", 2)
    assert [item["id"] for item in read_lists("out.jsonl")] == [*TEXTS]
    assert folded["folds"] == 2 and folded["rescored"] < folded["first_pass"]
    figures = json.loads(
        cli("measure", "out.jsonl", "--reference", "text", "--ignore-case", "--json").out
    )
    assert figures["wer"] == folded["rescored"]


def test_its_lists_serve_the_other_commands(cli, tiny):
    tiny.save("tiny.rlm")
    decoded = summary(cli, "-m", "en", "-m", "tiny.rlm", "-k", 5)
    assert decoded["weights"]["lm:tiny"] == decoded["weights"]["lm:en"] == 0.4
    assert max(len(item["candidates"]) for item in read_lists("out.jsonl")) == 5
    command = (
        "rescore",
        "out.jsonl",
        "--folds",
        2,
        "--ignore-case",
        "--json",
        "--output-format",
        "ctm",
    )
    assert json.loads(cli(*command, "-o", "out.ctm").out)["first_pass"] == decoded["rescored"]
    assert re.match(r"s0-0 1 0\.\d\d 0\.\d\d \w+ [01]\.\d\d\n", Path("out.ctm").read_text())


def test_subtitles(cli):
    silence = np.tile(said("a")[1], (100, 1))
    long = "we walked along the river until the sun went down " * 2
    np.save("talk.npy", np.vstack([said("good morning "), silence, said(long)]))
    cli("decode", "talk.npy", "--frame-seconds", 0.02, "-o", "talk.srt")
    cues = Path("talk.srt").read_text().split("\n\n")
    assert cues[0] == "1\n00:00:00,000 --> 00:00:00,460\ngood morning"
    assert cues[1].startswith("2\n00:00:02,520 --> ") and len(cues) == 4
    assert all(len(cue.splitlines()) <= 4 and max(map(len, cue.split("\n"))) <= 42 for cue in cues)


def test_a_browser_reads_the_webvtt(cli, browser):
    Path("u1.slf").write_text(SLF.replace("cad", "<b>&"))
    Path("u2.slf").write_text(SLF)
    result = cli("decode", "u1.slf", "u2.slf", "--output-format", "vtt")
    script = """text => new Promise(done => {
        const track = document.createElement("track");
        document.body.appendChild(document.createElement("video")).append(track);
        track.onload = () => done([...track.track.cues].map(
            cue => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent]));
        track.src = URL.createObjectURL(new Blob([text]));
        track.track.mode = "hidden";
    })"""
    cues = browser.new_page().evaluate(script, result.out)
    assert cues == [[0, 1, "the <b>& sat"], [1, 2, "the cad sat"]] and "end to end" in result.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--folds 2", "Give --reference"),
        ("--tune vocab.json", "--tune-reference"),
        ("--folds 99 --reference text", "number of utterances, 24"),
        ("--consensus", "for lattices"),
        ("--beam 0", "--beam"),
        ("--frame-seconds 0", "above 0"),
        ("-o dev.npz", "dev.npz"),
        ("--words words.txt", "words.txt, line 2"),
        ("u1.slf", "both CTC output and a lattice"),
    ],
)
def test_a_wrong_option_is_named(refused, options, message):
    write("words.txt", ["New York  # a city", "Paris, London"])
    Path("u1.slf").write_text(SLF)
    assert message in refused("decode", "dev.npz", "--beam", 4, "-o", "out", *options.split())
    assert not Path("out").exists()
