from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import cast

import msgspec

import rescorer
from rescorer.plugin_api import CorrectionApplication, NgramModel, Proposer
from rescorer_plugins.languages.zh.channel import error_counts
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.proposer import ChineseSpeller
from rescorer_plugins.languages.zh.traditional import as_simplified
from rescorer_plugins.spelling.correction.weights import without_edits
from rescorer_plugins.spelling.noisy_channel.context.network import shared_network

CONTEXT_NETWORK = Path(__file__).with_name("zh.context")
"""benchmarks/build_chinese.py trains this."""

_COMMON = -9.0  # A character with a log frequency above this is common.


class ChineseSpelling(CorrectionApplication):
    """Corrects characters that sound or look like those that were meant."""

    def __init__(self, only_homophones: bool = False) -> None:
        self._only_homophones = only_homophones

    def default_weights(self) -> dict[str, float]:
        """Return the weights that benchmarks/fit_chinese.py fits, on the data that it credits."""
        return _read("weights.json")

    def weights_for(self, model: NgramModel, with_network: bool) -> Mapping[str, float]:
        """Return the weights that were fitted with `zh` and no network, for either of those cases.

        They cover only some of the features, and the others get the weight 0.
        """
        if with_network and model.name != "zh":
            return {}
        zeros = dict.fromkeys(without_edits(self.default_weights()), 0.0)
        return zeros | _read("weights_for_zh.json")

    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        network = shared_network(CONTEXT_NETWORK) if weights["context"] else None
        return ChineseSpeller(model, weights, words, confusions, self._only_homophones, network)

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        return error_counts([(as_simplified(a), as_simplified(b)) for a, b in pairs], weights)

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


def _read(name: str) -> dict[str, float]:
    return msgspec.json.decode((files(__package__) / name).read_bytes())
