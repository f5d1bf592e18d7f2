"""Tasks whose items are pairs of what was typed and what was meant: correction and conversion."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

import numpy as np

from rescorer.decoding.models import search_models
from rescorer.experiment import config
from rescorer.experiment.steps import Facts
from rescorer.experiment.task import Outcome, Outputs, Task
from rescorer.ngram.model import NgramModel
from rescorer.ngram.tables.listing import Listing
from rescorer.ngram.words.vocabulary import BOS, UNK, new_vocabulary
from rescorer.plugins.contracts import Application, Metric, Scorer
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.plugins.loading import has_default_model
from rescorer.plugins.registry import registry
from rescorer_plugins.pinyin.contracts import ConversionApplication
from rescorer_plugins.pinyin.transliterator import Transliterator
from rescorer_plugins.spelling.correction import tuning
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication, Edit
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.metrics import METRICS
from rescorer_plugins.spelling.correction.tuning import Pair
from rescorer_plugins.spelling.correction.weights import SECOND, without_edits

A = TypeVar("A", bound=Application)

_FACTORS = 0.25, 0.5, 1.0, 1.5, 2.0
_ORACLE_PATHS = 10
_TRACE = 1e-3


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
        self.metrics = self._metrics()

    @abstractmethod
    def _metrics(self) -> dict[str, Metric]: ...

    @abstractmethod
    def _outputs_with(self, model: Scorer) -> Outputs: ...

    def without_model(self) -> Outputs | None:
        """The search needs some model, so it gets one that knows only which words exist."""
        if not has_default_model(self._language):
            return None
        return self._outputs_with(_uniform(search_models([], self._language)[0]))

    def _without_second_pass(self, model: Scorer) -> Outputs | None:
        """For a model that only rescores the default model's search, return that search's own."""
        first, others = search_models([model], self._language)
        return self._outputs_with(first) if others else None

    def oracle(self) -> None:
        return None

    def sources(self) -> list[str]:
        return [typed for typed, _ in self._pairs]


class CorrectionTask(PairTask[CorrectionApplication]):
    def _metrics(self) -> dict[str, Metric]:
        return {"f1": METRICS["f1"], **METRICS}

    def baseline(self) -> Outputs:
        return self.outputs([typed for typed, _ in self._tested_pairs])

    def _correctors(self, model: Scorer) -> Iterator[tuple[Corrector, list[Pair]]]:
        """Yield each fold's tuned corrector, with the pairs to test it on."""
        first, others = search_models([model], self._language)

        def build(weights: Mapping[str, float]) -> Corrector:
            return Corrector(self.application, first, others, weights, language=self._language)

        for tuned_on, testing in self.folds:
            pairs = [self._pairs[n] for n in tuned_on]
            corrector = build(tuning.tune(build, pairs)[0] if pairs else {})
            yield corrector, [self._pairs[n] for n in testing]

    def _outputs_with(self, model: Scorer) -> Outputs:
        folds = (
            c.correct_all([typed for typed, _ in pairs]) for c, pairs in self._correctors(model)
        )
        return self.outputs([result.text for results in folds for result in results])

    def run(self, model: Scorer, without_model: Outputs | None) -> Outcome:
        texts: dict[float, list[str]] = defaultdict(list)
        edits: list[list[Edit]] = []
        fitted, oracle_texts = [], []
        for corrector, pairs in self._correctors(model):
            fitted.append(weights := corrector.weights)
            feature = f"{SECOND}gain" if corrector.others else "lm"
            oracle_texts += tuning.oracle(corrector, pairs)
            for factor in _FACTORS:
                corrector.weights = weights | {feature: factor * weights[feature]}
                results = corrector.correct_all([typed for typed, _ in pairs])
                texts[factor] += [result.text for result in results]
                if factor == 1:
                    edits += [result.edits for result in results]

        def parts(n: int, _: str) -> dict[str, float]:
            sums = defaultdict[str, float](float)
            for edit in edits[n]:
                for name, part in edit.features.items():
                    sums[name] = round(sums[name] + part, 4)
            return dict(sums)

        outputs = {factor: self.outputs(each) for factor, each in texts.items()}
        outcome = Outcome(
            outputs[1],
            oracle=self.outputs(oracle_texts),
            weights=[*map(without_edits, fitted)],
            curve=[(factor, self.figure(each)) for factor, each in outputs.items()],
            without_model=self._without_second_pass(model),
        )
        return self.exemplified(outcome, without_model, parts)


class ConversionTask(PairTask[ConversionApplication]):
    def _metrics(self) -> dict[str, Metric]:
        self._language = language = self.application.language
        names = self.entry.metrics or [self.application.metric(language)]
        metrics = {name: registry().create("metric", name) for name in names}
        for metric in metrics.values():
            metric.language = language
        return metrics

    def baseline(self) -> None:
        return None

    def _conversion(self, model: Scorer) -> Transliterator:
        return Transliterator(self.application, *search_models([model], self._language))

    def _outputs_with(self, model: Scorer) -> Outputs:
        lists = self._conversion(model).convert([typed for typed, _ in self._tested_pairs])
        return self.outputs([found[0].text for found in lists])

    def run(self, model: Scorer, without_model: Outputs | None) -> Outcome:
        conversion, metric = self._conversion(model), self.main_metric
        typed = [text for text, _ in self._tested_pairs]
        meant = [[text] for _, text in self._tested_pairs]
        best = []
        for found, reference in zip(conversion.convert(typed, _ORACLE_PATHS), meant, strict=True):
            rows = np.asarray(metric.statistics([c.text for c in found], reference))
            best.append(found[int(metric.sentence_loss(rows).argmin())].text)
        outcome = Outcome(self._outputs_with(model), self.outputs(best))
        outcome.without_model = self._without_second_pass(model)
        return self.exemplified(outcome, without_model, lambda *_: {})


def _uniform(model: NgramModel) -> NgramModel:
    """Return a model with the same words, all but equally likely.

    Their order is kept, since it decides which of them a search tries first.
    """
    known = np.maximum(model.unigrams(), LOG_PROBABILITY_FLOOR)
    flat = (_TRACE * known - np.log(len(known))).astype(np.float32)
    flat[[UNK, BOS]] = model.unigrams()[[UNK, BOS]]
    vocabulary, ids = new_vocabulary(model.words())
    listing = Listing(ids[:, None], flat, np.zeros_like(flat))
    uniform = NgramModel.from_listings(vocabulary, [listing], model.name)
    uniform = uniform.configured(tokenizer=model.settings.tokenizer.label, language=model.language)
    uniform.name = "no model"
    return uniform
