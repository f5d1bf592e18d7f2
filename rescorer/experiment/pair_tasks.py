"""Tasks whose items are pairs of an input text and the right output."""

from abc import abstractmethod
from collections.abc import Set
from typing import ClassVar

import numpy as np

from rescorer.decoding.models import search_models
from rescorer.experiment.task import Outcome, Outputs, Task
from rescorer.experiment.task_data import TaskData
from rescorer.io.pairs import Pair
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.words.vocabulary import BOS, UNK, new_vocabulary
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.plugins.loading import has_default_model
from rescorer.ranking.normalised_metric import NormalisedMetric

_TIE_BREAKER = 1e-3  # The uniform model keeps this much of each log probability, to break ties.


class PairTask(Task):
    """A task that turns each input text into an output. A subclass defines `answers`."""

    keys: ClassVar[Set[str]] = frozenset({"metrics", "normalise"})

    inputs: list[str]
    """The input of each test item."""

    def __init__(self, data: TaskData) -> None:
        tuning, testing = self.read(data, "tune"), self.read(data, "test")
        super().__init__(data, len(tuning), len(testing))
        self.pairs = tuning + testing
        self.inputs = [self.pairs[n][0] for n in self.tested]
        self.references = [[output] for _, output in self.pairs]
        names = self.entry.metrics or [self.application.metric(self.language)]
        self.metrics = {
            name: NormalisedMetric(name, self.language, self.entry.normalise, gives_advice=False)
            for name in names
        }

    def read(self, data: TaskData, part: str) -> list[Pair]:
        """Return the pairs of `tune` or `test`. By default each line has a pair, with a tab."""
        return data.pairs(part)

    @abstractmethod
    def answers(self, model: Scorer) -> list[str]:
        """Return the output that the application gives, with this model, for each of `inputs`."""

    def sources(self) -> list[str]:
        return [text for text, _ in self.pairs]

    def baseline(self) -> Outputs | None:
        return self.outputs(self.inputs)

    def run(self, model: Scorer, without_model: Outputs | None) -> Outcome:
        return self.with_examples(Outcome(self.outputs(self.answers(model))), without_model)


class SearchTask(PairTask):
    """A task that searches with an n-gram model. Any other model rescores the default's search."""

    def without_model(self) -> Outputs | None:
        """Search with a uniform model, since a search cannot run with no model at all."""
        if not has_default_model(self.language):
            return None
        default, _ = search_models([], self.language)
        return self.outputs(self.answers(_uniform(default)))

    def without_second_pass(self, model: Scorer) -> Outputs | None:
        """For a model that only rescores the default model's search, return that search's own."""
        first, others = search_models([model], self.language)
        return self.outputs(self.answers(first)) if others else None


def _uniform(model: NgramModel) -> NgramModel:
    """Return a unigram model that has the same words, with almost equal probabilities.

    The words keep their order of probability, since it decides which of them a search tries first.
    """
    known = np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)
    flat = (_TIE_BREAKER * known - np.log(len(known))).astype(np.float32)
    flat[[UNK, BOS]] = model.unigrams()[[UNK, BOS]]
    vocabulary, ids = new_vocabulary(model.words())
    listing = Listing(ids[:, None], flat, np.zeros_like(flat))
    uniform = NgramModel.from_listings(vocabulary, [listing], model.name)
    uniform = uniform.configured(tokenizer=model.settings.tokenizer.label, language=model.language)
    uniform.name = "no model"
    return uniform
