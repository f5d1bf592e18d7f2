"""The experiment task of the applications that convert text."""

import numpy as np

from rescorer.decoding.models import search_models
from rescorer.experiment.pair_tasks import SearchTask
from rescorer.experiment.task import Outcome, Outputs
from rescorer.experiment.task_data import TaskData
from rescorer.io.pairs import COLUMNS, Columns, Pair
from rescorer.plugins.contracts import Scorer
from rescorer_plugins.pinyin.transliterator import Transliterator

_COLUMNS = Columns(f"{COLUMNS.typed}|pinyin", f"{COLUMNS.meant}|characters|hanzi")
_ORACLE_PATHS = 10


class ConversionTask(SearchTask):
    def __init__(self, data: TaskData) -> None:
        data.language = data.application.language
        super().__init__(data)

    def read(self, data: TaskData, part: str) -> list[Pair]:
        return data.pairs(part, _COLUMNS)

    def baseline(self) -> None:
        """There is no baseline, since the unconverted input is in another script."""

    def _transliterator(self, model: Scorer) -> Transliterator:
        return Transliterator(self.application, *search_models([model], self.language))

    def answers(self, model: Scorer) -> list[str]:
        return [found[0].text for found in self._transliterator(model).convert(self.inputs)]

    def run(self, model: Scorer, without_model: Outputs | None) -> Outcome:
        metric, best = self.main_metric, []
        lists = self._transliterator(model).convert(self.inputs, _ORACLE_PATHS)
        for item, found in zip(self.tested, lists, strict=True):
            rows = np.asarray(metric.statistics([c.text for c in found], self.references[item]))
            best.append(found[int(metric.sentence_loss(rows).argmin())].text)
        outcome = Outcome(self.outputs(self.answers(model)), oracle=self.outputs(best))
        outcome.without_model = self.without_second_pass(model)
        return self.with_examples(outcome, without_model)
