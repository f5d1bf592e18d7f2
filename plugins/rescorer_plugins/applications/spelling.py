from collections.abc import Mapping, Sequence
from importlib.resources import files
from random import Random

import msgspec

from rescorer.correction.noisy_channel.error_model import learn_costs
from rescorer.correction.noisy_channel.proposer import Speller
from rescorer.plugin_api import CorrectionApplication, NgramModel, Proposer
from rescorer_plugins.languages.en.slips import with_homophones, with_typos


class Spelling(CorrectionApplication):
    """Corrects non-words, real words, homophones, apostrophes and spaces, by a noisy channel."""

    _only_homophones = False

    def for_language(self, language: str) -> CorrectionApplication:
        if language != "zh":
            return self
        from rescorer_plugins.languages.zh.spelling import ChineseSpelling

        return ChineseSpelling(self._only_homophones)

    def default_weights(self) -> dict[str, float]:
        """They are fitted by benchmarks/fit_spelling.py, on the data that it credits."""
        return msgspec.json.decode(
            (files("rescorer.correction.noisy_channel") / "weights.json").read_bytes()
        )

    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        return Speller(model, weights, words, confusions, self._only_homophones)

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        return learn_costs(pairs, weights)

    def mistyped(self, sentences: Sequence[str], random: Random) -> list[str]:
        return (with_homophones if self._only_homophones else with_typos)(sentences, random)


class Homophones(Spelling):
    """Corrects only words that sound alike or are often confused."""

    _only_homophones = True
