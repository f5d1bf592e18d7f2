"""The noisy channel as an application, which a language's plugin makes with its orthography."""

from collections.abc import Mapping, Sequence
from importlib.resources import files

import msgspec

from rescorer.correction.contracts import CorrectionApplication, Proposer
from rescorer.correction.noisy_channel.error_model import learn_costs
from rescorer.correction.noisy_channel.orthography import Orthography
from rescorer.correction.noisy_channel.proposer import Speller
from rescorer.correction.weights import EDIT
from rescorer.ngram.model import NgramModel


class NoisyChannel(CorrectionApplication):
    """Corrects non-words, real words, homophones, apostrophes and spaces."""

    def __init__(self, orthography: Orthography, only_homophones: bool = False) -> None:
        self.orthography, self.only_homophones = orthography, only_homophones

    def orthography_for(self, model: NgramModel) -> Orthography:
        """Override this where only some models suit the language's dictionaries."""
        return self.orthography

    def default_weights(self) -> dict[str, float]:
        """Give the orthography's edit costs, and feature weights that all languages start from.

        Those are fitted by benchmarks/fit_spelling.py, on the data that it credits.
        """
        weights = msgspec.json.decode((files(__package__) / "weights.json").read_bytes())
        return weights | {EDIT + edit: cost for edit, cost in self.orthography.edit_costs().items()}

    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        orthography = self.orthography_for(model)
        return Speller(model, orthography, weights, words, confusions, self.only_homophones)

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        return learn_costs(pairs, weights)
