"""The context network: the shipped one in the corrector, and those that users train."""

import random
from pathlib import Path

import numpy as np
import pytest

import rescorer
from rescorer import RescorerError
from rescorer.plugin_api import Orthography
from rescorer_plugins.spelling.correction.loading import CorrectorSpec, load_corrector
from rescorer_plugins.spelling.noisy_channel.context import examples, training
from rescorer_plugins.spelling.noisy_channel.context.fits import fits_of
from rescorer_plugins.spelling.noisy_channel.context.network import windows_of
from rescorer_plugins.spelling.noisy_channel.context.pieces import embedded
from rescorer_plugins.spelling.noisy_channel.tokens import tokenize
from samples import ROOT, write

pytestmark = pytest.mark.usefixtures("en")


def best_edits(text, **options):
    result = rescorer.correct(text, **options)
    return {edit.original: edit.replacement for edit in result.edits + result.suggestions}


@pytest.mark.parametrize(
    ("text", "typed", "meant"),
    [
        ("I will right you a letter.", "right", "write"),
        ("He bought to apples.", "to", "two"),
        ("It is cold, and its raining.", "its", "it's"),
        ("I did not want to loose the game.", "loose", "lose"),
        ("The principle of the school left.", "principle", "principal"),
        ("I walk there everyday after work.", "everyday", "every day"),
        ("My cats name is Tom.", "cats", "cat's"),
        ("Put it where ever you like.", "where ever", "wherever"),
        ("Its Monday again.", "Its", "It's"),
        ("I really DONT know.", "DONT", "DON'T"),
        ("We were suppose to meet.", "suppose", "supposed"),
    ],
)
def test_the_right_word_is_made_or_suggested_first(text, typed, meant):
    assert best_edits(text)[typed] == meant


@pytest.mark.parametrize(
    "text",
    [
        "She has a BS in physics.",
        "Pay by cheque at the kerb.",
        "The Kennedys came to dinner.",
        "She suggested that he walk home.",
        "We know iTs time.",
    ],
)
def test_acronyms_regional_words_and_names_stay(text):
    assert rescorer.correct(text).text == text


def test_weights_that_were_tuned_without_a_network_get_none():
    def features(**options):
        return rescorer.correct("Is their a bus?", **options).edits[0].features

    assert "context" in features() and "context" in features(weights={"threshold": 0.5})
    assert "context" not in features(weights={"context": 0})
    assert "context" not in features(weights=ROOT / "tests/stored/1/spelling.yaml")


def far_apart(count):
    """In this language the last word tells `mira` from `mora`, and a trigram cannot see it."""
    chance, fillers = random.Random(0), ["pelu", "tasi", "konde", "ribo"]
    pairs = (chance.choice([("mira", "zan"), ("mora", "velk")]) for _ in range(count))
    return [f"su {a} {' '.join(chance.choices(fillers, k=2))} {b} ." for a, b in pairs]


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(training, "_LEAST_STEPS", 25)


def test_a_user_trains_a_network_for_another_language(cli, refused, quick):
    write("text", far_apart(500))
    write("sets", ["mira, mora"])
    cli("train", "text", "--lang", "xx", "-o", "xx.rlm")
    network = "--architecture", "context", "--lang", "xx", "--confusions", "sets"
    cli("train", "text", *network, "-o", "xx.context")
    typed, options = "su mora pelu tasi zan.", {"confusions": "sets", "threshold": 0.1}
    assert rescorer.correct(typed, "xx.rlm", **options).text == typed
    corrected = rescorer.correct(typed, ["xx.rlm", "xx.context"], **options).text
    assert corrected == "su mira pelu tasi zan."
    assert "n-gram model of xx" in refused("correct", "-m", "xx.context", stdin="a")
    assert "`correct` or `check`" in refused("score", "-m", "xx.context", stdin="a")
    assert "--order is not for" in refused(
        "train", "text", *network, "--order", 2, "-o", "a.context"
    )
    assert "--epochs is not for" in refused("train", "text", "--epochs", 2, "-o", "a.rlm")
    assert "under 100 words" in refused("train", "sets", *network, "-o", "a.context")


def test_training_is_repeatable_and_a_damaged_file_is_refused(quick, monkeypatch):
    rescorer.train_context(far_apart(100)).save("a.context")
    monkeypatch.setenv("RESCORER_THREADS", "1")
    (network := rescorer.train_context(far_apart(100))).save("b.context")
    Path("corpus.txt").write_text("red fox")
    with pytest.raises(rescorer.RescorerError, match="left alone"):
        network.save("corpus.txt")
    data = Path("a.context").read_bytes()
    assert data == Path("b.context").read_bytes()
    for damaged in (data[:-1], data[:200], data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]):
        Path("c.context").write_bytes(damaged)
        with pytest.raises(RescorerError, match=r"c\.context: the file is damaged"):
            rescorer.load("c.context")


def test_the_gradient_is_that_of_the_loss():
    torch = pytest.importorskip("torch", reason="the extra neural is not installed")
    places = examples.places_in(["\n\n".join(far_apart(60))])
    rivals = examples.rivals_of(places, Orthography(), [["pelu", "zan", "velk"]])
    trainer = training._Trainer(places, examples.common_pieces(places), rivals)
    ours = trainer._gradient(batch := np.arange(200))

    inputs, hidden, projection, outputs = (torch.tensor(a).requires_grad_() for a in trainer.layers)
    rows, answers = torch.tensor(trainer._rows).long(), places.answers[batch]
    spans = places.starts[batch], places.ends[batch]
    windows = windows_of(places.types, places.sentences, *spans, places.edge)
    seen, words = ((table[rows] * (rows > 0)[..., None]).sum(1) for table in (inputs, outputs))
    fits = (seen[windows].flatten(1) @ hidden).relu() @ projection @ words.T
    own, count = fits[batch, answers], training._SAMPLED
    sampled = fits[:, answers[:count]].masked_fill(torch.eye(len(batch), count) > 0, -np.inf)
    loss = (torch.column_stack([own, sampled]).logsumexp(1) - own).sum()
    scores = fits + torch.tensor(trainer._log_priors)
    for n, answer in enumerate(answers):
        margins = scores[n, answer] - scores[n, rivals[answer][rivals[answer] >= 0]]
        loss = loss - training._RIVAL_WEIGHT * torch.nn.functional.logsigmoid(margins).sum()
    loss.backward()

    def as_table(gradient, like):
        table = np.zeros(like.shape)
        np.add.at(table, gradient[0], gradient[1][:, None] * (gradient[0] > 0)[..., None])
        return table

    found = as_table(ours.inputs, inputs), *ours[:2], as_table(ours.outputs, outputs)
    for gradient, layer in zip(found, (inputs, hidden, projection, outputs), strict=True):
        assert gradient == pytest.approx(layer.grad.numpy(), abs=2e-3)


def test_a_fit_is_that_of_plain_arithmetic_and_does_not_depend_on_its_batch():
    network = load_corrector(CorrectorSpec.of()).proposer.network

    def gains(text, nodes):
        spans = np.column_stack([nodes, np.add(nodes, 1)])
        return fits_of(network, tokenize(text), spans, ["there"], np.zeros(len(nodes), int)).gain

    [alone] = gains("We went their by bus.", [2])
    assert {*gains("We went their by bus. " * 3_000, np.arange(2, 18_000, 6))} == {alone}
    around = ["?edge", "?edge", "We", "went", "by", "bus", ".", "?edge"]
    seen = embedded(network.layers.inputs, network.pieces.rows(around)).ravel().astype(float)
    place = np.maximum(seen @ network.layers.hidden, 0) @ network.layers.projection / 256
    meant, typed = embedded(network.layers.outputs, network.pieces.rows(["there", "their"]))
    assert 2 < alone == pytest.approx(min(network.unit * place @ (meant - typed), 10), abs=0.05)


def test_a_causal_model_scores_a_span_as_it_scores_the_whole():
    pytest.importorskip("torch", reason="the extra neural is not installed")
    model, words = rescorer.load("hf:distilbert/distilgpt2"), ["their", "there", "they're"]
    for start in ("", "We hope that ", 'He said, "'):
        texts = [f"{start}{word} going home" for word in words]
        spans = [(len(start), len(start) + len(word)) for word in words]
        whole = model.score(texts, eos=False)
        assert np.diff(model.score_spans(texts, spans)) == pytest.approx(np.diff(whole), abs=2e-3)
