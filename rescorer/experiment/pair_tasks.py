"""Tasks whose items are pairs of what was typed and what was meant: correction and conversion."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from rescorer.correction import metrics, tuning
from rescorer.correction.contracts import CorrectionApplication, Edit
from rescorer.correction.corrector import SECOND, Corrector
from rescorer.correction.tuning import Pair
from rescorer.experiment import config
from rescorer.experiment.list_task import measure_of, measured
from rescorer.experiment.steps import Facts
from rescorer.experiment.task import Example, Measure, Outcome, Outputs, Task, exemplified
from rescorer.ngram.loading import search_models, versioned
from rescorer.plugins.contracts import Application, Scorer
from rescorer.plugins.registry import registry
from rescorer.runtime.arrays import Array, starts_of
from rescorer.transliteration.contracts import ConversionApplication
from rescorer.transliteration.transliterator import Transliterator

A = TypeVar("A", bound=Application)

_FACTORS = 0.25, 0.5, 1.0, 1.5, 2.0
_ORACLE_PATHS = 10


class PairTask(Task, Generic[A]):
    def __init__(
        self,
        entry: config.TaskConfig,
        facts: Facts,
        application: A,
        tuning: list[Pair],
        testing: list[Pair],
        language: str,
        seed: int,
    ) -> None:
        super().__init__(entry, facts, len(tuning), len(testing), seed)
        self.application, self._pairs, self._language = application, tuning + testing, language
        self._tested_pairs = [self._pairs[n] for n in self.tested]
        self.references = [[meant] for _, meant in self._pairs]
        self.measures = self._measures()

    @abstractmethod
    def _measures(self) -> list[Measure]: ...

    def oracle(self) -> None:
        return None

    def sources(self) -> list[str]:
        return [typed for typed, _ in self._pairs]


def _ratio(name: str, sums: Array) -> Array:
    part, whole = metrics.ratios(*np.moveaxis(sums, -1, 0))[name]
    return 100 * part / np.maximum(whole, 1)


class CorrectionTask(PairTask[CorrectionApplication]):
    def _measures(self) -> list[Measure]:
        return [
            Measure(n, f"{label} (%)", n != "correct_sentences_changed", partial(_ratio, n))
            for n, label in sorted(metrics.LABELS.items(), key=lambda item: item[0] != "f1")
        ]

    def _outputs(self, texts: list[str]) -> Outputs:
        rows = [
            [*map(float, metrics.statistics(*p, t))]
            for p, t in zip(self._tested_pairs, texts, strict=True)
        ]
        return Outputs(texts, [rows] * len(self.measures))

    def baseline(self) -> Outputs:
        return self._outputs([typed for typed, _ in self._tested_pairs])

    def run(self, model: Scorer) -> Outcome:
        first, others = search_models(versioned([model]), self._language)

        def build(weights: Mapping[str, float]) -> Corrector:
            return Corrector(self.application, first, others, weights, language=self._language)

        texts: dict[float, list[str]] = defaultdict(list)
        edits: list[list[Edit]] = []
        fitted, best, scaled = [], [], f"{SECOND}gain" if others else "lm"
        for tuned_on, testing in self.folds:
            pairs = [self._pairs[n] for n in tuned_on]
            corrector = build(tuning.tune(build, pairs)[0] if pairs else {})
            fitted.append(weights := corrector.weights)
            pairs = [self._pairs[n] for n in testing]
            best += tuning.oracle(corrector, pairs)
            starts = starts_of([len(typed) + 1 for typed, _ in pairs])
            for factor in _FACTORS:
                corrector.weights = weights | {scaled: factor * weights[scaled]}
                result = corrector.correct("\n".join(typed for typed, _ in pairs))
                texts[factor] += result.text.split("\n")
                if factor == 1:
                    cuts = np.searchsorted([edit.start for edit in result.edits], starts)
                    edits += [result.edits[a:b] for a, b in pairwise(cuts)]

        def example(n: int) -> Example:
            (typed, meant), parts = self._tested_pairs[n], defaultdict[str, float](float)
            for name, part in (pair for edit in edits[n] for pair in edit.features.items()):
                parts[name] = round(parts[name] + part, 4)
            return Example(meant, typed, texts[1][n], dict(parts))

        outputs = {factor: self._outputs(each) for factor, each in texts.items()}
        outcome = Outcome(
            outputs[1],
            self._outputs(best),
            [{n: w for n, w in each.items() if not n.startswith("edit:")} for each in fitted],
            [(f, float(_ratio("f1", np.sum(o.statistics[0], axis=0)))) for f, o in outputs.items()],
        )
        gains = [2 * right - proposed for right, proposed, *_ in outputs[1].statistics[0]]
        return exemplified(outcome, gains, example)


class ConversionTask(PairTask[ConversionApplication]):
    def _measures(self) -> list[Measure]:
        names = self.entry.metrics or [self.application.metric(self.application.language)]
        self._metrics = [registry().create("metric", name) for name in names]
        for metric in self._metrics:
            metric.language = self.application.language
        return [measure_of(*pair, {1}) for pair in zip(names, self._metrics, strict=True)]

    def baseline(self) -> None:
        return None

    def run(self, model: Scorer) -> Outcome:
        models = search_models(versioned([model]), self.application.language)
        conversion, metric = Transliterator(self.application, *models), self._metrics[0]
        typed, meant = [a for a, _ in self._tested_pairs], [[b] for _, b in self._tested_pairs]
        best = []
        for found, reference in zip(conversion.convert(typed, _ORACLE_PATHS), meant, strict=True):
            rows = np.asarray(metric.statistics([c.text for c in found], reference))
            best.append(found[int(metric.sentence_loss(rows).argmin())].text)
        texts = [found[0].text for found in conversion.convert(typed)]
        return Outcome(measured(texts, meant, self._metrics), measured(best, meant, self._metrics))
