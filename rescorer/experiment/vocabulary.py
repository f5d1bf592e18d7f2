"""Gives all the trained models of an experiment one vocabulary, so that perplexities compare."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial

from msgspec import Struct

from rescorer import api
from rescorer.errors import RescorerError
from rescorer.experiment.grid import Grid
from rescorer.experiment.recipes import Recipe, SharedCounts
from rescorer.experiment.steps import Steps, digest
from rescorer.neural.model import NeuralModel
from rescorer.ngram.words.vocabulary import MARKERS


class Vocabulary(Struct):
    tokenizer: str
    words: list[str]


def share_vocabulary(grid: Grid, source: Recipe | None, steps: Steps) -> None:
    """Restrict every trained model to the vocabulary of `source`.

    Without a source, the models that have the same tokenizer are restricted to the words that all
    of them would have.
    """
    if source:
        model = source.make()
        listing = model if isinstance(model, NeuralModel) else api.load_ngrams(model)
        words = listing.words()[len(MARKERS) :]
        for counts in grid.counts.values():
            _restrict(counts, words)
        return
    groups = defaultdict(list)
    for counts in grid.counts.values():
        with suppress(RescorerError):  # The models of these counts will report the error later.
            own = steps.result(Vocabulary, counts.facts(), partial(_own_words, counts))
            groups[own.tokenizer].append((counts, own.words))
    for group in groups.values():
        common = sorted(set.intersection(*({*words} for _, words in group)) - {*MARKERS})
        for counts, _ in group:
            _restrict(counts, common)


def _own_words(counts: SharedCounts) -> Vocabulary:
    counted = replace(counts, order=1).get()
    words = counted.vocabulary.texts(counted.orders[0].word)
    return Vocabulary(digest(counted.settings.tokenizer.essence), words)


def _restrict(counts: SharedCounts, words: list[str]) -> None:
    counts.rules = counts.rules._replace(
        vocabulary=words, tokenized=True, min_count=1, max_words=None
    )
