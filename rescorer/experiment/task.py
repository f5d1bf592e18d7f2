"""What the tasks of an experiment share: their parts for tuning and testing, and their results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from rescorer.errors import RescorerError
from rescorer.experiment import config
from rescorer.experiment.steps import Facts
from rescorer.plugins.contracts import Scorer
from rescorer.ranking.tuning import cross_validation
from rescorer.runtime.arrays import Array

Rows = list[list[float]]
EXAMPLES = 10


class Measure(NamedTuple):
    name: str
    label: str
    higher_is_better: bool
    figure: Callable[[Array], Array]
    """Of sums of statistics, along the last axis."""
    signature: str | None = None


class Outputs(Struct):
    texts: list[str]
    statistics: list[Rows]
    """For each measure, a row for each test item."""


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
    """The first measure, with the model's weight multiplied by each factor."""
    changes: dict[str, int] = {}
    examples: dict[str, list[Example]] = {}
    """Both are by `fixed` and `broken`."""


class Task(ABC):
    """Items are numbered from those for tuning on. `folds` has those to tune on and to test."""

    measures: list[Measure]
    references: list[list[str]]
    """Of every item."""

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
        self.tested: list[int] = np.concatenate([test for _, test in self.folds]).tolist()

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


def exemplified(outcome: Outcome, gains: Sequence[float], of: Callable[[int], Example]) -> Outcome:
    """Count the test items that gained and lost, and keep those that did so most."""
    for name, sign in (("fixed", 1), ("broken", -1)):
        ranked = sorted((-sign * gain, n) for n, gain in enumerate(gains) if sign * gain > 0)
        outcome.changes[name] = len(ranked)
        outcome.examples[name] = [of(n) for _, n in ranked[:EXAMPLES]]
    return outcome
