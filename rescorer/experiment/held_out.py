"""The texts that perplexity is measured on, and whether a model has seen them."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from rescorer.errors import RescorerError
from rescorer.experiment.recipes import Text
from rescorer.experiment.steps import Facts, digest
from rescorer.neural.model import NeuralModel
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.contracts.perplexity import Perplexity

_WORD = re.compile(r"[^\W_]+")
_TIMED_LINES = 20_000


class HeldOutText(NamedTuple):
    lines: list[str]
    facts: Facts
    text: Text | None = None
    """The files that the lines came from, or None if the lines are a task's references."""

    @classmethod
    def of(cls, text: Text) -> "HeldOutText":
        if not (lines := [line for b in text.batches() for line in b.lines if line.strip()]):
            raise RescorerError(f"{text.paths[0]}: no sentences. Give one a line.")
        return cls(lines, text.facts, text)

    def measure(self, model: Scorer) -> dict[str, Any]:
        """Return the figures of perplexity, or none if the model's scores are not probabilities."""
        if not model.normalised:
            return {}
        if self.text:
            return model.perplexity(self.text.paths, encoding=self.text.encoding).as_dict()
        return Perplexity.of(self.lines, model.score_candidates(self.lines)).as_dict()


class Profile(Struct):
    """A model's size and speed, and a hash of its vocabulary and tokenizer.

    Perplexities are comparable only among models with the same `vocabulary`.
    """

    vocabulary: str | None
    ngrams: int | None
    bytes: int | None
    tokens_per_second: int | None

    @classmethod
    def of(cls, model: Scorer, lines: Sequence[str]) -> "Profile":
        lines, speeds = lines[:_TIMED_LINES], []
        if not model.order:
            model.score(["Loading is not timed."])
            # A number that changes keeps the model from answering out of its cache.
            lines = [f"{line} {time.time_ns() % 10**6}" for line in lines[:50]]
        for _ in range(3 if model.order else 1):
            start = time.perf_counter()
            tokens = len(model.score_tokens(lines).log_probabilities)
            speeds.append(round(tokens / (time.perf_counter() - start)))
        if not isinstance(model, NgramModel | NeuralModel):
            return cls(None, None, None, max(speeds))
        vocabulary = digest([model.settings.tokenizer.essence, sorted(model.words())])
        ngrams = sum(model.tables.sizes) if isinstance(model, NgramModel) else None
        return cls(vocabulary, ngrams, model.info()["bytes"], max(speeds))


def leaked_lines(corpus: Text, texts: Mapping[str, HeldOutText]) -> dict[str, list[int]]:
    """For each held-out text, return the numbers of its lines that are also in a corpus."""
    forms = {name: [*map(folded, text.lines)] for name, text in texts.items()}
    wanted, found = {form for each in forms.values() for form in each if form}, set[str]()
    for batch in corpus.batches():
        found |= wanted.intersection(map(folded, batch.lines))
    return {name: [n for n, f in enumerate(each) if f in found] for name, each in forms.items()}


def folded(sentence: str) -> str:
    """Reduce a sentence to its case-folded letters and digits, so that near copies are equal."""
    return "".join(_WORD.findall(sentence.casefold()))
