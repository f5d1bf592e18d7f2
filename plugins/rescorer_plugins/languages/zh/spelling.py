from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from random import Random
from typing import cast

import msgspec

import rescorer
from rescorer.plugin_api import CorrectionApplication, NgramModel, Proposer
from rescorer_plugins.languages.zh.channel import counted
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.proposer import ChineseSpeller

_COMMON = -9.0  # A character with a log frequency above this is common.


class ChineseSpelling(CorrectionApplication):
    """Corrects characters that sound or look like those that were meant."""

    def __init__(self, only_homophones: bool = False) -> None:
        self._only_homophones = only_homophones

    def default_weights(self) -> dict[str, float]:
        """Return the weights that benchmarks/fit_chinese.py fits, on the data that it credits."""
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

    def mistyped(self, sentences: Sequence[str], random: Random) -> list[str]:
        """Replace one character of each sentence with a common one that has the same pinyin."""
        dictionary = Dictionary(cast(NgramModel, rescorer.load("zh")))
        pairs, alike = dictionary.similar, defaultdict(list)
        common = pairs["same_pinyin"] & (dictionary.frequencies[pairs["typed"]] > _COMMON)
        for typed, meant in pairs[common][["typed", "meant"]].tolist():
            alike[chr(meant)].append(chr(typed))

        def replaced(text: str) -> str:
            if not (places := [n for n, character in enumerate(text) if character in alike]):
                return text
            place = random.choice(places)
            return text[:place] + random.choice(alike[text[place]]) + text[place + 1 :]

        return [*map(replaced, sentences)]
