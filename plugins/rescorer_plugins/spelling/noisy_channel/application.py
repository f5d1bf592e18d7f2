"""The noisy channel as an application, which a language's plugin makes with its orthography."""

from collections.abc import Mapping, Sequence
from copy import copy
from importlib.resources import files
from typing import cast

import msgspec

from rescorer.ngram.model import NgramModel
from rescorer_plugins.spelling.correction.contracts import (
    ContextModel,
    CorrectionApplication,
    Proposer,
)
from rescorer_plugins.spelling.correction.weights import CONTEXT, EDIT
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork, shared_network
from rescorer_plugins.spelling.noisy_channel.error_model import learn_costs
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography
from rescorer_plugins.spelling.noisy_channel.proposer import Speller


class NoisyChannel(CorrectionApplication):
    """Corrects non-words, real words, homophones, apostrophes and spaces.

    It suits any language that is written in letters, with spaces between words. A language's plugin
    makes it with an `Orthography`, and returns it from `Language.corrector`. The candidates for
    each word are the words that are spelled or sound like it. The error model and other features
    score them, and the language model chooses among them in context.

    With `only_homophones`, the only candidates are the orthography's homophones and the sets of
    confused words.
    """

    _network: ContextNetwork | None = None

    def __init__(self, orthography: Orthography, only_homophones: bool = False) -> None:
        self.orthography, self.only_homophones = orthography, only_homophones

    def orthography_for(self, model: NgramModel) -> Orthography:
        """Return the orthography to use with a model.

        Override this if the language's dictionaries suit only some models.
        """
        return self.orthography

    def default_weights(self) -> dict[str, float]:
        """Return the feature weights that all languages share, and the orthography's edit costs."""
        weights = _shared_weights(with_context=self._has_network(self.orthography))
        return weights | {EDIT + edit: cost for edit, cost in self.orthography.edit_costs().items()}

    def weights_for(self, model: NgramModel, with_network: bool) -> Mapping[str, float]:
        """Return the weights fitted without a network, if it is off or does not suit the model."""
        if not self._has_network(self.orthography):
            return {}
        is_used = with_network and self._has_network(self.orthography_for(model))
        return {} if is_used else _shared_weights(with_context=False)

    def with_context(self, network: ContextModel) -> "NoisyChannel":
        other = copy(self)
        other._network = cast(ContextNetwork, network)
        return other

    def _has_network(self, orthography: Orthography) -> bool:
        return bool(self._network or orthography.context_network())

    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        orthography = self.orthography_for(model)
        network = self._network
        if not network and weights.get(CONTEXT) and (path := orthography.context_network()):
            network = shared_network(path)
        return Speller(
            model, orthography, weights, words, confusions, self.only_homophones, network
        )

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        return learn_costs(pairs, weights)


def _shared_weights(with_context: bool) -> dict[str, float]:
    """Read the weights that benchmarks/fit_spelling.py fits, on the data that it credits."""
    name = "weights_with_context.json" if with_context else "weights.json"
    return msgspec.json.decode((files(__package__) / name).read_bytes())
