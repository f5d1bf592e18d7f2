"""What each format version wrote opens whole, and gives what it gave then."""

import json
from pathlib import Path

import pytest

import rescorer
from rescorer.ranking.weights_file import read_weights
from samples import ROOT

STORED = ROOT / "tests/stored"


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def expected(request, monkeypatch):
    monkeypatch.chdir(request.param)
    return json.loads(Path("expected.json").read_text())


@pytest.mark.parametrize("name", ["model.rlm", "backward.rlm", "subword.rlm.gz"])
def test_models(expected, name):
    if "subword" in name:
        pytest.importorskip("sentencepiece", reason="the extra subword is not installed")
    model, then = rescorer.load(name), expected["models"][name]
    assert model.verify() and model.info().items() >= then["info"].items()
    assert model.score([*then["scores"]]) == pytest.approx([*then["scores"].values()], abs=1e-4)


def test_every_entry_of_a_model(expected):
    model, listed = rescorer.load("model.rlm"), rescorer.load("model.arpa")
    assert model.words() == listed.words()
    for ours, theirs in zip(model.listings(), listed.listings(), strict=True):
        assert all(a == pytest.approx(b, abs=1e-5) for a, b in zip(ours, theirs, strict=True))


def test_weights_for_lists(expected):
    ranked = rescorer.rescore("lists.jsonl", "model.rlm", weights="weights.yaml")
    totals = [candidate.total for item in ranked for candidate in item.candidates]
    assert totals == pytest.approx(expected["totals"], abs=1e-3)


def test_weights_for_correction(expected, en):
    assert len(read_weights("spelling.yaml").weights) == expected["spelling_weights"]
    assert rescorer.correct("Take teh bus.", weights="spelling.yaml").text == "Take the bus."


def test_the_config_of_an_experiment(expected, tmp_path):
    report = rescorer.evaluate("config.yaml", tmp_path)
    found = {name: model["texts"]["own"]["perplexity"] for name, model in report["models"].items()}
    assert found == pytest.approx(expected["perplexities"], rel=1e-4)
    assert all(task["models"].keys() == found.keys() for task in report["tasks"].values())


def test_the_settings_of_the_checker(expected, en):
    found = rescorer.check("Take teh zorvik to the blorple.", config="rescorer.toml")
    assert [finding.original for finding in found] == ["teh"]
