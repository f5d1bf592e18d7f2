"""Contract tests for the plugins that make or load a language model."""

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
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.specs import Spec
from rescorer.testing.common import TEXTS, errors_as_failures, require


def _saved_and_loaded(model: NgramModel) -> NgramModel:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.rlm.gz"))  # Compressed, so that it is not mapped.
        return NgramModel.read(path)


def check_tokenizer(tokenizer: Spec, texts: Sequence[str] = TEXTS) -> None:
    """Tokens and offsets are well formed, `spaced` agrees, and a saved model tokenizes alike."""
    model = train(iter(texts), order=2, smoothing="witten-bell", tokenizer=tokenizer)
    first, restored = model.tokenizer, _saved_and_loaded(model).tokenizer
    for text, spaced in zip(texts, first.spaced(list(texts)), strict=True):
        tokens = first.tokenize(text)
        words = [token.text.encode() for token in tokens]
        require(all(w.split() == [w] for w in words), f"{tokens}: one is empty or holds a space")
        require(spaced.encode().split() == words, f"spaced gives {spaced!r}, tokenize {tokens}")
        require(
            all(0 <= token.start <= token.end <= len(text) for token in tokens)
            and all(a.start <= b.start and a.end <= b.end for a, b in pairwise(tokens)),
            f"{tokens}: the offsets must rise, and lie within {text!r}",
        )
        require(restored.tokenize(text) == tokens, f"a saved model splits {text!r} differently")
        require(isinstance(first.join([t.text for t in tokens]), str), "join must give a string")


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
                    require(
                        abs(total - 1) < 1e-4 if model.normalised else math.isfinite(total),
                        f"order {order}, {kind}, {len(corpus)} lines: "
                        f"the probabilities after {context} sum to {total}",
                    )


def check_trainer(architecture: Spec) -> None:
    """The network learns, looks only back, sums to one, and scores alike once it is saved."""
    from rescorer.neural.training import train_neural

    lines = [f"w{n % 5} and then x{n % 5}" for n in range(1_000)]
    with errors_as_failures(), tempfile.TemporaryDirectory() as folder:
        model = train_neural(lines, architecture, held_out=lines[:5], epochs=5)
        model.save(path := Path(folder, "model.safetensors"))
        restored = load(path)
        check_model(restored, [*lines[:3], *TEXTS])
        require(np.allclose(model.score(lines[:5]), restored.score(lines[:5])), "saving changes it")
        found = dict(model.predict("w1 and", None))
        require(abs(sum(found.values()) - 1) < 1e-4, "the probabilities must sum to 1")
        scored = model.explain("w1 and then x1")[2].probability
        require(abs(scored - found["then"]) < 1e-3, "a score must not depend on later tokens")
        require(scored > 0.5, f"it gives only {scored:.2g} to a word that always follows")


def check_model(model: Scorer | FilePath, texts: Sequence[str] = TEXTS) -> None:
    """A text scores the same alone and in a batch, and its tokens add up to its score."""
    scorer = model if isinstance(model, Scorer) else load(model)
    require(len(scorer.score([])) == 0, "an empty batch must give no scores")
    scores = scorer.score(texts)
    require(scores.shape == (len(texts),), "there must be one score for each text")
    require((scores <= (1e-4 if scorer.normalised else np.inf)).all(), f"bad scores: {scores}")
    alone = [scorer.score([text])[0] for text in texts]
    require(np.allclose(scores, alone, atol=1e-3), f"in a batch {scores}, and alone {alone}")
    if type(scorer).explain is not Scorer.explain:
        sums = [sum(token.log_probability for token in scorer.explain(text)) for text in texts]
        require(np.allclose(scores, sums, atol=1e-3), f"score gives {scores}, explain {sums}")
