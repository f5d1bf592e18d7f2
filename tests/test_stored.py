"""What each format version wrote opens whole, and gives what it gave then."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import rescorer
from rescorer_plugins.spelling.correction.loading import load_corrector
from rescorer_plugins.spelling.correction.spec import CorrectorSpec
from rescorer_plugins.spelling.correction.weights import read_corrector_weights
from rescorer_plugins.spelling.noisy_channel.context.fits import fits_of
from rescorer_plugins.spelling.noisy_channel.tokens import tokenize
from samples import ROOT

STORED = ROOT / "tests/stored"


@pytest.fixture
def expected(request, monkeypatch):
    monkeypatch.chdir(request.param)
    return json.loads(Path("expected.json").read_text())


def for_each_version_of(name):
    """Run a test in each folder that has this file. A folder has only the formats that changed."""
    folders = sorted(path.parent for path in STORED.glob(f"*/{name}"))
    assert folders
    return pytest.mark.parametrize("expected", folders, indirect=True, ids=lambda each: each.name)


@pytest.mark.parametrize("name", ["model.rlm", "backward.rlm", "subword.rlm.gz"])
@for_each_version_of("model.rlm")
def test_models(expected, name):
    if "subword" in name:
        pytest.importorskip("sentencepiece", reason="the extra subword is not installed")
    model, then = rescorer.load(name), expected["models"][name]
    assert model.verify() and model.info().items() >= then["info"].items()
    assert model.score([*then["scores"]]) == pytest.approx([*then["scores"].values()], abs=1e-4)


@for_each_version_of("model.rlm")
def test_every_entry_of_a_model(expected):
    model, listed = rescorer.load("model.rlm"), rescorer.load("model.arpa")
    assert model.words() == listed.words()
    for ours, theirs in zip(model.listings(), listed.listings(), strict=True):
        assert all(a == pytest.approx(b, abs=1e-5) for a, b in zip(ours, theirs, strict=True))


@pytest.mark.parametrize("name", ["compact.rlm", "quantised.rlm"])
@for_each_version_of("compact.rlm")
def test_compact_models(expected, name):
    model, then = rescorer.load(name), expected["models"][name]
    assert model.verify() and model.info().items() >= then["info"].items()
    assert model.score([*then["scores"]]) == pytest.approx([*then["scores"].values()], abs=1e-4)
    listed = rescorer.load(STORED / "1/model.arpa")
    for ours, theirs in zip(model.listings(), listed.listings(), strict=True):
        assert all(
            a == pytest.approx(b, abs=then["error"]) for a, b in zip(ours, theirs, strict=True)
        )


@for_each_version_of("weights.yaml")
def test_weights_for_lists(expected):
    ranked = rescorer.rescore("lists.jsonl", "model.rlm", weights="weights.yaml")
    totals = [candidate.total for item in ranked for candidate in item.candidates]
    assert totals == pytest.approx(expected["totals"], abs=1e-3)


@for_each_version_of("spelling.yaml")
def test_weights_for_correction(expected, en):
    """The part that a yes-or-no feature adds to an edit's log odds is that feature's weight."""
    weights = dict(read_corrector_weights("spelling.yaml").numbers)
    assert weights.pop("context") == 0  # The reader adds this, since they had no network.
    assert len(weights) == expected["spelling_weights"]
    stored = float(re.search(r"(?m)^  confusion: (.*)", Path("spelling.yaml").read_text())[1])

    def part(**options):
        return rescorer.correct("Is their a bus?", **options).edits[0].features["confusion"]

    assert part(weights="spelling.yaml") == stored != part()


@pytest.mark.parametrize(
    ("line", "value"),
    [("threshold|first_pass", 0.999999), ("non_word", -60), ("(edit:)?ei>ie", 60)],
)
@for_each_version_of("spelling.yaml")
def test_each_kind_of_number_in_the_weights_for_correction_counts(
    expected, en, tmp_path, line, value
):
    """The stored numbers are near the defaults, so only a changed one shows that it is read."""
    text, count = re.subn(
        rf"(?m)^(  ({line}):) .*", rf"\1 {value}", Path("spelling.yaml").read_text()
    )
    (changed := tmp_path / "changed.yaml").write_text(text)
    assert count == 1
    [before] = rescorer.correct("It is thier turn.", weights="spelling.yaml").edits
    after = rescorer.correct("It is thier turn.", weights=changed).edits
    assert before.replacement == "their" and after != [before]


@pytest.mark.parametrize("name", ["technical.yaml", "own.yaml"])
@for_each_version_of("technical.yaml")
def test_weights_that_record_their_model(expected, en, name, caplog):
    """A model of the language is loaded by its name. For a user's own model, a note asks."""
    then, spec = expected[name], CorrectorSpec.of(weights=name)
    assert spec.tuned_with == then["tuned_with"] and load_corrector(spec).model.name == then["used"]
    assert ("Give the former with -m" in caplog.text) == (then["tuned_with"] != then["used"])
    edits = rescorer.correct(expected["text"], weights=name).edits
    assert {e.replacement: e.confidence for e in edits} == pytest.approx(then["edits"], abs=1e-3)


@for_each_version_of("config.yaml")
def test_the_config_of_an_experiment(expected, tmp_path):
    report = rescorer.evaluate("config.yaml", tmp_path)
    found = {name: model["texts"]["own"]["perplexity"] for name, model in report["models"].items()}
    assert found == pytest.approx(expected["perplexities"], rel=1e-4)
    assert all(task["models"].keys() == found.keys() for task in report["tasks"].values())


@for_each_version_of("rescorer.toml")
def test_the_settings_of_the_checker(expected, en):
    found = rescorer.check("Take teh zorvik to the blorple.", config="rescorer.toml")
    assert [finding.original for finding in found] == ["teh"]


@for_each_version_of("small.context")
def test_a_context_network(expected):
    network, tokens = rescorer.load("small.context"), tokenize(expected["text"])
    words, spans = [*expected["gains"]], np.array([[1, 2]] * len(expected["gains"]))
    gains = fits_of(network, tokens, spans, words, np.arange(len(words))).gain
    assert gains == pytest.approx([*expected["gains"].values()], abs=1e-4)


@pytest.mark.parametrize("name", ["lstm", "feedforward", "mixture"])
@for_each_version_of("mixture.safetensors")
def test_neural_models(expected, name):
    pytest.importorskip("torch", reason="the extra neural is not installed")
    model, then = rescorer.load(f"{name}.safetensors"), expected[name]
    assert model.info().items() >= then["info"].items()
    assert model.score([*then["scores"]]) == pytest.approx([*then["scores"].values()], abs=1e-3)
    ranked = rescorer.rank(["PUT THE KETTLE ON!", "put the kettle on"], model)
    assert ranked[0].total == ranked[1].total


@for_each_version_of("settings.arpa")
def test_the_settings_in_an_arpa_file(expected):
    model, scores = rescorer.load("settings.arpa"), expected["scores"]
    assert model.info().items() >= expected["info"].items()
    assert model.score([*scores]) == pytest.approx([*scores.values()], abs=1e-4)


@for_each_version_of("revise.yaml")
def test_weights_for_revising(expected, en):
    revision = rescorer.revise(expected["transcripts"], expected["words"], weights="revise.yaml")
    changes = {change.new: change.confidence for change in revision.changes}
    assert changes == pytest.approx(expected["changes"], abs=2e-3)
