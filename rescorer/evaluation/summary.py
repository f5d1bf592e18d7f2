"""Task accuracy beside perplexity, added up as ranked lists stream by."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from rescorer.arrays import Array
from rescorer.contracts.candidates import CandidateList, located
from rescorer.contracts.perplexity import Perplexity
from rescorer.evaluation.significance import gain_interval
from rescorer.ranking.ranker import Ranker

_BATCH_REFERENCES = 5_000
# Past this many lists the bootstrap draws groups of them, so that memory stays the same.
_GROUPS = 5_000
_ROWS = ("first_pass", "rescored", "oracle")


class Summary:
    """The first-pass, rescored and oracle figures, over the lists that have references."""

    def __init__(self, ranker: Ranker) -> None:
        self.ranker = ranker
        self._lists = self._candidates = self._changed = self._measured = 0
        self._groups: list[Array] = []
        self._counts = [Counter[str]() for _ in _ROWS]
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
        metric = self.ranker.metric
        statistics = np.asarray(metric.statistics(texts, item.references), float)
        chosen = [first, 0, int(metric.sentence_loss(statistics).argmin())]
        if len(self._groups) < _GROUPS:
            self._groups.append(statistics[chosen])
        else:
            self._groups[self._measured % _GROUPS] += statistics[chosen]
        counted = {index: metric.counts(texts[index], item.references) for index in {*chosen}}
        for total, index in zip(self._counts, chosen, strict=True):
            for name, count in counted[index].items():
                total[name] += count
        self._measured += 1
        self._references.append(CandidateList([], item.references, where=item.where))
        if len(self._references) >= _BATCH_REFERENCES:
            self._score_references()

    def _score_references(self) -> None:
        texts = [text for item in self._references for text in item.references]
        for label in self._perplexities:
            with located(self._references):
                scores = self.ranker.models[label].score_candidates(texts)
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
            metric, groups = self.ranker.metric, np.array(self._groups)
            sums = groups.sum(axis=0)
            summary["metric"] = self.ranker.metric_name
            summary |= zip(_ROWS, metric.figure(sums).tolist(), strict=True)
            summary["gain"] = float(metric.loss(sums[0]) - metric.loss(sums[1]))
            summary["gain_interval"] = list(gain_interval(groups[:, 0], groups[:, 1], metric))
            if self._counts[0]:
                summary["counts"] = dict(zip(_ROWS, map(dict, self._counts), strict=True))
            if signature := metric.signature():
                summary["signature"] = signature
            summary["models"] = {
                label: figure.as_dict()
                for label, figure in self._perplexities.items()
                if figure.words
            }
        if self.ranker.tuning:
            summary["tuning"] = self.ranker.tuning
        return summary | {"weights": self.ranker.weights or {}}
