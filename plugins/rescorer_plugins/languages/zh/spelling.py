from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from random import Random
from typing import cast

import msgspec

import rescorer
from rescorer.plugin_api import CorrectionApplication, NgramModel, Proposer
from rescorer.runtime.keys import remembered
from rescorer_plugins.languages.zh.channel import counted
from rescorer_plugins.languages.zh.dictionary import Dictionary
from rescorer_plugins.languages.zh.proposer import ChineseSpeller
from rescorer_plugins.languages.zh.traditional import as_simplified
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork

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

    def model_for(self, given: Mapping[str, float]) -> str | None:
        """A tuned set of weights that gives the context network no say was tuned with `zh`."""
        return "zh" if _is_tuned(given) and not given.get("context") else None

    def adjusted_weights(self, model: NgramModel, given: Mapping[str, float]) -> dict[str, float]:
        """Return the weights that were fitted with `zh` and no network, where they suit better.

        Those weights, and any that a user tuned without the character model, were fitted to fewer
        features than there are now. The other features then get no say.
        """
        for_zh = _read("weights_for_zh.json")
        names = self.default_weights().keys() - for_zh.keys()
        unused = {name: 0.0 for name in names if not name.startswith("edit:")}
        if not given.get("context", True) or model.name == "zh" or self.model_for(given):
            return for_zh | unused
        return unused if _is_tuned(given) and "characters" not in given else {}

    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        network = _network() if weights["context"] else None
        return ChineseSpeller(model, weights, words, confusions, self._only_homophones, network)

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        return counted([(as_simplified(a), as_simplified(b)) for a, b in pairs], weights)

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


def _is_tuned(given: Mapping[str, float]) -> bool:
    return {"lm", "change"} <= given.keys()


@remembered
def _network() -> ContextNetwork:
    return ContextNetwork.read(CONTEXT_NETWORK)


def _read(name: str) -> dict[str, float]:
    return msgspec.json.decode((files(__package__) / name).read_bytes())
