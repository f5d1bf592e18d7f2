"""Task accuracy beside perplexity, added up as ranked lists stream by."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts.candidates import CandidateList, located
from rescorer.contracts.perplexity import Perplexity
from rescorer.ranking.ranker import Ranker

_BATCH_REFERENCES = 5_000


class Summary:
    """The first-pass, rescored and oracle figures, over the lists that have references."""

    def __init__(self, ranker: Ranker) -> None:
        self._ranker = ranker
        self._lists = self._candidates = self._changed = self._measured = 0
        self._sums: Array | float = 0.0
        self._references: list[CandidateList] = []  # Lists whose references await scoring.
        self._perplexities = {
            label: Perplexity() for label, model in ranker.models.items() if model.normalised
        }

    def observe(self, ranked: Iterable[CandidateList]) -> Iterator[CandidateList]:
        """Pass ranked lists on, counting each."""
        for item in ranked:
            texts = [candidate.text for candidate in item.candidates]
            first = [candidate.position for candidate in item.candidates].index(0)
            self._lists += 1
            self._candidates += len(texts)
            self._changed += texts[first] != texts[0]
            if item.references:
                self._measure(texts, first, item)
            yield item
        self._score_references()

    def _measure(self, texts: list[str], first: int, item: CandidateList) -> None:
        metric = self._ranker.metric
        statistics = np.asarray(metric.statistics(texts, item.references), float)
        oracle = int(np.argmin(metric.loss(statistics)))
        self._sums = self._sums + statistics[[first, 0, oracle]]
        self._measured += 1
        self._references.append(CandidateList([], item.references, where=item.where))
        if len(self._references) >= _BATCH_REFERENCES:
            self._score_references()

    def _score_references(self) -> None:
        texts = [text for item in self._references for text in item.references]
        for label in self._perplexities:
            with located(self._references):
                scores = self._ranker.models[label].score_tokens(texts)
            self._perplexities[label] += Perplexity.of(texts, scores)
        self._references = []

    def as_dict(self) -> dict[str, Any]:
        summary: dict[str, Any] = {
            "lists": self._lists,
            "candidates": self._candidates,
            "changed": self._changed,
            "lists_with_references": self._measured,
        }
        if self._measured:
            figures = self._ranker.metric.figure(np.asarray(self._sums)).tolist()
            summary["metric"] = self._ranker.metric_name
            summary |= zip(("first_pass", "rescored", "oracle"), figures, strict=True)
            summary["models"] = {
                label: figure.as_dict()
                for label, figure in self._perplexities.items()
                if figure.words
            }
        if self._ranker.tuning:
            summary["tuning"] = self._ranker.tuning
        return summary | {"weights": self._ranker.weights or {}}
