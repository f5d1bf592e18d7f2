"""What the tasks of an experiment share: their parts for tuning and testing, and their results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from typing import ClassVar

import numpy as np
from msgspec import Struct

from rescorer.errors import RescorerError
from rescorer.experiment.task_data import TaskData
from rescorer.plugins.contracts import Metric, Scorer
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.ranking.tuning import cross_validation
from rescorer.runtime.arrays import Array

Rows = list[list[float]]
Parts = Callable[[int, str], dict[str, float]]
"""A function of a test item's position and a rival text, which returns `Example.parts`."""

_MAX_EXAMPLES = 1_000


class Outputs(Struct):
    """A system's text for each test item, with the statistics of those texts."""

    texts: list[str]
    statistics: list[Rows]
    """The statistics, indexed by metric and then by test item."""


class Example(Struct):
    """A test item whose text a model changed from `before` to `after`."""

    reference: str
    before: str
    after: str
    parts: dict[str, float]
    """Each feature's contribution to the lead of `after` over `before`."""


class Changes(Struct):
    count: int
    examples: list[Example]


class Outcome(Struct):
    """The results of one model on one task."""

    outputs: Outputs
    oracle: Outputs | None = None
    """The best candidates, for a task whose candidates depend on the model."""
    weights: list[dict[str, float]] = []
    """The weights that were used in each fold."""
    curve: list[tuple[float, float]] = []
    """Pairs of a factor on the model's weight and the main metric at that factor."""
    without_model: Outputs | None = None
    """The outputs without this model, where they are not the task's own `without_model`."""
    since_no_model: dict[str, Changes] = {}
    """The test items that the model has `fixed`, `broken`, or changed to no gain (`mixed`)."""


class Task(ABC):
    """A task's items and metrics, and the division of its items for tuning and testing.

    Items are numbered from 0. Any items from the `tune` files come first, and then the `test`
    items. The host makes a task by calling its class with a `TaskData`.
    """

    _plugin_kind = "task"

    keys: ClassVar[Set[str]] = frozenset()
    """The keys of a config's task that it takes, beside `app` and `test`. Others are refused."""

    metrics: dict[str, Metric]
    """The metrics by name. The first is the main one."""
    references: list[list[str]]
    """The references of every item."""
    folds: list[tuple[Array, Array]]
    """For each fold, the numbers of the items to tune on, and of the items to test."""
    tested: list[int]
    """The numbers of the test items of all folds, in the order in which outputs list them."""

    def __init__(self, data: TaskData, tuning: int, testing: int) -> None:
        """Divide the items, given the numbers of those from the `tune` and the `test` files."""
        entry, seed = data.entry, data.seed
        self.entry, self.facts, self.seed = entry, data.facts, seed
        self.application, self.language = data.application, data.language
        every = np.arange(tuning + testing)
        if entry.split:
            tuning = round(entry.split * testing)
            every = np.random.default_rng(seed).permutation(every)
        if testing < (entry.folds or 0) or (entry.split and not 0 < tuning < testing):
            raise RescorerError(f"{testing} items are too few for this split or folds. Give more.")
        self.folds = [(np.sort(every[:tuning]), np.sort(every[tuning:]))]
        if entry.folds:
            self.folds = cross_validation(testing, entry.folds)
        self.tested = np.concatenate([test for _, test in self.folds]).tolist()

    @abstractmethod
    def baseline(self) -> Outputs | None:
        """Return the first pass: the input as it is. Return None if that is no answer."""

    def without_model(self) -> Outputs | None:
        """Return the outputs of the same system with no model, tuned in the same way, if any."""
        return None

    def oracle(self) -> Outputs | None:
        """Return the best candidates, or None if the candidates depend on the model."""
        return None

    @abstractmethod
    def run(self, model: Scorer, without_model: Outputs | None) -> Outcome:
        """Tune and test a model on each fold, and compare it with the outputs without one."""

    def sources(self) -> list[str] | None:
        """Return the input of each item, or None if the inputs are not texts."""
        return None

    @property
    def main_metric(self) -> Metric:
        return next(iter(self.metrics.values()))

    def outputs(self, texts: list[str]) -> Outputs:
        """Measure a system's text for each test item."""
        sources = self.sources()
        lists = [
            CandidateList(
                [Candidate(text)], self.references[n], source=sources[n] if sources else None
            )
            for n, text in zip(self.tested, texts, strict=True)
        ]
        return Outputs(texts, [m.batch_statistics(lists).tolist() for m in self.metrics.values()])

    def figure(self, outputs: Outputs) -> float:
        """Return the main metric of some outputs."""
        return float(self.main_metric.figure(np.sum(outputs.statistics[0], axis=0)))

    def with_examples(
        self, outcome: Outcome, without_model: Outputs | None, parts: Parts = lambda *_: {}
    ) -> Outcome:
        """Record in an outcome the test items that the model changed, the largest changes first."""
        after = outcome.outputs
        before = outcome.without_model or without_model or self.baseline() or after

        def example(n: int) -> Example:
            reference, earlier = self.references[self.tested[n]][0], before.texts[n]
            return Example(reference, earlier, after.texts[n], parts(n, earlier))

        loss = self.main_metric.sentence_loss
        gains = loss(np.array(before.statistics[0])) - loss(np.array(after.statistics[0]))
        changed = [n for n, text in enumerate(after.texts) if text != before.texts[n]]
        changed.sort(key=lambda n: -abs(gains[n]))
        for fate, sign in (("fixed", 1), ("broken", -1), ("mixed", 0)):
            own = [n for n in changed if np.sign(gains[n]) == sign]
            outcome.since_no_model[fate] = Changes(len(own), [*map(example, own[:_MAX_EXAMPLES])])
        return outcome
