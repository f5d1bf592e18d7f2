from collections.abc import Mapping, Sequence
from importlib.resources import files

import msgspec

from rescorer.plugin_api import CorrectionApplication, NgramModel, Proposer
from rescorer_plugins.applications.chinese.channel import counted
from rescorer_plugins.applications.chinese.proposer import ChineseSpeller


class ChineseSpelling(CorrectionApplication):
    """Corrects characters that sound or look like those that were meant."""

    def __init__(self, only_homophones: bool = False) -> None:
        self._only_homophones = only_homophones

    def default_weights(self) -> dict[str, float]:
        """They are fitted by benchmarks/fit_chinese.py, on the data that it credits."""
        return msgspec.json.decode((files(__package__) / "weights.json").read_bytes())

    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        return ChineseSpeller(model, weights, words, confusions, self._only_homophones)

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        return counted(pairs, weights)
