"""What the tasks of an experiment share: their parts for tuning and testing, and their results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from rescorer.errors import RescorerError
from rescorer.experiment import config
from rescorer.experiment.steps import Facts
from rescorer.plugins.contracts import Metric, Scorer
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.ranking.tuning import cross_validation
from rescorer.runtime.arrays import Array

Rows = list[list[float]]
EXAMPLES = 10


class Outputs(Struct):
    texts: list[str]
    statistics: list[Rows]
    """For each metric, a row for each test item."""


class Example(Struct):
    reference: str
    before: str
    after: str
    parts: dict[str, float]
    """What each feature added to the lead of `after`."""


class Outcome(Struct):
    """One model's work on one task."""

    outputs: Outputs
    oracle: Outputs | None = None
    """Where the candidates depend on the model."""
    weights: list[dict[str, float]] = []
    """For each fold."""
    curve: list[tuple[float, float]] = []
    """The main metric, with the model's weight multiplied by each factor."""
    changes: dict[str, int] = {}
    examples: dict[str, list[Example]] = {}
    """Both are by `fixed` and `broken`."""


class Task(ABC):
    """A task's items, which are numbered with those that are only for tuning first."""

    metrics: dict[str, Metric]
    """The metrics by name. The first is the main one."""
    references: list[list[str]]
    """The references of every item."""
    folds: list[tuple[Array, Array]]
    """For each fold, the numbers of the items to tune on, and of the items to test."""
    tested: list[int]
    """The numbers of the test items of all folds, in the order in which outputs list them."""

    def __init__(
        self, entry: config.TaskConfig, facts: Facts, tuning: int, testing: int, seed: int
    ) -> None:
        self.entry, self.facts, self.seed = entry, facts, seed
        every = np.arange(tuning + testing)
        if entry.split:
            tuning = round(entry.split * testing)
            every = np.random.default_rng(seed).permutation(every)
        if testing < (entry.folds or 0) or (entry.split and not 0 < tuning < testing):
            raise RescorerError(f"{testing} items are too few to divide so. Give more.")
        self.folds = [(np.sort(every[:tuning]), np.sort(every[tuning:]))]
        if entry.folds:
            self.folds = cross_validation(testing, entry.folds)
        self.tested = np.concatenate([test for _, test in self.folds]).tolist()

    @abstractmethod
    def baseline(self) -> Outputs | None:
        """The result with no model."""

    @abstractmethod
    def oracle(self) -> Outputs | None:
        """The best candidates, if they are the same for every model."""

    @abstractmethod
    def run(self, model: Scorer) -> Outcome: ...

    def sources(self) -> list[str] | None:
        """The input of each item, where that is a text."""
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
        """Give the main metric of some outputs."""
        return float(self.main_metric.figure(np.sum(outputs.statistics[0], axis=0)))


def exemplified(outcome: Outcome, gains: Sequence[float], of: Callable[[int], Example]) -> Outcome:
    """Count the test items that gained and lost, and keep those that did so most."""
    for name, sign in (("fixed", 1), ("broken", -1)):
        ranked = sorted((-sign * gain, n) for n, gain in enumerate(gains) if sign * gain > 0)
        outcome.changes[name] = len(ranked)
        outcome.examples[name] = [of(n) for _, n in ranked[:EXAMPLES]]
    return outcome
