"""The noisy channel as an application, which a language's plugin makes with its orthography."""

from collections.abc import Mapping, Sequence
from copy import copy
from importlib.resources import files
from typing import cast

import msgspec

from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.runtime.keys import remembered
from rescorer_plugins.spelling.correction.contracts import (
    ContextModel,
    CorrectionApplication,
    Proposer,
)
from rescorer_plugins.spelling.correction.weights import EDIT
from rescorer_plugins.spelling.noisy_channel.context.network import ContextNetwork
from rescorer_plugins.spelling.noisy_channel.error_model import learn_costs
from rescorer_plugins.spelling.noisy_channel.orthography import Orthography
from rescorer_plugins.spelling.noisy_channel.proposer import CONTEXT, Speller

_own_network = remembered(ContextNetwork.read)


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

    def adjusted_weights(
        self, model: NgramModel, given: Mapping[str, float]
    ) -> Mapping[str, float]:
        """Return the weights for no network, where the defaults expect one and it is not to count.

        A tuned set of weights that has none for a network was tuned without one.
        """
        is_whole_set = {"lm", "word", "non_word"} <= given.keys()
        is_off = not given[CONTEXT] if CONTEXT in given else is_whole_set
        if is_off and self._network:
            raise RescorerError(
                f"The weights give a context network no say. Tune them with {self._network.name}."
            )
        is_expected = self._has_network(self.orthography)
        if is_expected and (is_off or not self._has_network(self.orthography_for(model))):
            return _shared_weights(with_context=False)
        return {}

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
        own = not self._network and weights.get(CONTEXT) and orthography.context_network()
        network = _own_network(own) if own else self._network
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
