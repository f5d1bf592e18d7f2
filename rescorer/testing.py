"""Contract tests for plugin authors. Each takes a plugin's name and raises AssertionError.

def test_my_smoothing():
    rescorer.testing.check_smoothing("my-smoothing:weight=2")
"""

import math
import random
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from rescorer.api import load
from rescorer.io.streams import FilePath
from rescorer.ngram.model import NgramModel
from rescorer.ngram.training import train
from rescorer.plugins.contracts import Feature, Metric, Scorer
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec

__all__ = ["check_feature", "check_metric", "check_model", "check_smoothing", "check_tokenizer"]

_TEXTS = (
    "The cat is cute.",
    "",
    " \t",
    "  Well,  Anna (my friend)\tcan’t go\nat 3.15!\r\n",
    "🙂 Cafe\u0301 İstanbul\u00a0parseHTTPHeader",
    "今天天气很好。OK？",
    "the cat",
)


def _require(condition: object, message: str) -> None:
    if not condition:  # Not `assert`, which python -O removes.
        raise AssertionError(message)


def _saved_and_loaded(model: NgramModel) -> NgramModel:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.rlm.gz"))  # Compressed, so that it is not mapped.
        return NgramModel.read(path)


def check_tokenizer(tokenizer: Spec, texts: Sequence[str] = _TEXTS) -> None:
    """Tokens and offsets are well formed, `spaced` agrees, and a saved model tokenizes alike."""
    model = train(iter(texts), order=2, smoothing="witten-bell", tokenizer=tokenizer)
    first, restored = model.tokenizer, _saved_and_loaded(model).tokenizer
    for text, spaced in zip(texts, first.spaced(list(texts)), strict=True):
        tokens = first.tokenize(text)
        words = [token.text.encode() for token in tokens]
        _require(all(w.split() == [w] for w in words), f"{tokens}: one is empty or holds a space")
        _require(spaced.encode().split() == words, f"spaced gives {spaced!r}, tokenize {tokens}")
        _require(
            all(0 <= token.start <= token.end <= len(text) for token in tokens)
            and all(a.start <= b.start and a.end <= b.end for a, b in pairwise(tokens)),
            f"{tokens}: the offsets must rise, and lie within {text!r}",
        )
        _require(restored.tokenize(text) == tokens, f"a saved model splits {text!r} differently")
        _require(isinstance(first.join([t.text for t in tokens]), str), "join must give a string")


def check_smoothing(smoothing: Spec) -> None:
    """Distributions sum to one after seen and unseen contexts: plain, pruned and closed."""
    rng = random.Random(0)
    lines = [
        " ".join(f"w{int(60 ** rng.random())}" for _ in range(rng.randrange(1, 9)))
        for _ in range(300)
    ]
    for corpus in (lines, lines[:3], ["w1"] * 5):
        for order in (1, 2, 4):
            models = {
                "plain": train(corpus, order=order, smoothing=smoothing),
                "pruned": train(corpus, order=order, smoothing=smoothing, prune=[0, 1][:order]),
                "closed": train(corpus, order=order, smoothing=smoothing, closed=True),
            }
            for kind, model in models.items():
                words = model.words()[3:] + ([] if kind == "closed" else ["unknown"])
                seen = [line.split()[:length] for line in corpus[:3] for length in range(5)]
                for context in seen + [rng.choices(words, k=3) for _ in range(5)]:
                    total = sum(p for _, p in model.predict(" ".join(context), None))
                    _require(
                        abs(total - 1) < 1e-4 if model.normalised else math.isfinite(total),
                        f"order {order}, {kind}, {len(corpus)} lines: "
                        f"the probabilities after {context} sum to {total}",
                    )


def check_model(model: Scorer | FilePath, texts: Sequence[str] = _TEXTS) -> None:
    """A text scores the same alone and in a batch, and its tokens add up to its score."""
    scorer = model if isinstance(model, Scorer) else load(model)
    _require(len(scorer.score([])) == 0, "an empty batch must give no scores")
    scores = scorer.score(texts)
    _require(scores.shape == (len(texts),), "there must be one score for each text")
    _require((scores <= (1e-4 if scorer.normalised else np.inf)).all(), f"bad scores: {scores}")
    alone = [scorer.score([text])[0] for text in texts]
    _require(np.allclose(scores, alone, atol=1e-3), f"in a batch {scores}, and alone {alone}")
    if type(scorer).explain is not Scorer.explain:
        sums = [sum(token.log_probability for token in scorer.explain(text)) for text in texts]
        _require(np.allclose(scores, sums, atol=1e-3), f"score gives {scores}, explain {sums}")


def check_feature(feature: Spec, texts: Sequence[str] = _TEXTS) -> None:
    """Columns have a finite value for each candidate, which no other list changes."""
    plugin: Feature = registry().create("feature", feature)
    lists = [
        CandidateList([Candidate(text, {"first_pass": -1.0 * n}) for n, text in enumerate(part)])
        for part in (texts, texts[:1])
    ]
    together, apart = plugin.columns(lists), [plugin.columns([item]) for item in lists]
    for name, values in together.items():
        _require(len(values) == len(texts) + 1, f"{name} must have a value for each candidate")
        _require(np.isfinite(values).all(), f"{name} must be finite")
        _require(all(name in part for part in apart), f"{name} must be given for every batch")
        joined = np.concatenate([part[name] for part in apart])
        _require(np.allclose(values, joined), f"{name} depends on how the lists are batched")


def check_metric(metric: Spec, texts: Sequence[str] = _TEXTS) -> None:
    """There is a row for each text, `figure` takes many rows, and the reference does best."""
    plugin: Metric = registry().create("metric", metric)
    rows = np.asarray(plugin.statistics(texts, texts[:1]), float)
    _require(rows.ndim == 2 and len(rows) == len(texts), "there must be a row for each text")
    _require(np.isfinite(rows).all(), "the statistics must be finite")
    losses = np.asarray(plugin.loss(rows))
    _require(losses.shape == (len(texts),), "figure must give a value for each row: index [..., i]")
    _require(np.allclose(losses, [plugin.loss(row) for row in rows]), "figure mixes up its rows")
    _require(losses[0] == losses.min(), "the reference must do best: check higher_is_better")
