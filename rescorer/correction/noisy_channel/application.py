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
    """Corrects non-words, real words, homophones, apostrophes and spaces.

    It suits any language that is written in letters, with spaces between words. A language's plugin
    makes it with an `Orthography`, and returns it from `Language.corrector`. The candidates for
    each word are the words that are spelled or sound like it. The error model and other features
    score them, and the language model chooses among them in context.

    With `only_homophones`, the only candidates are the orthography's homophones and the sets of
    confused words.
    """

    def __init__(self, orthography: Orthography, only_homophones: bool = False) -> None:
        self.orthography, self.only_homophones = orthography, only_homophones

    def orthography_for(self, model: NgramModel) -> Orthography:
        """Return the orthography to use with a model.

        Override this if the language's dictionaries suit only some models.
        """
        return self.orthography

    def default_weights(self) -> dict[str, float]:
        """Return the feature weights that all languages share, and the orthography's edit costs.

        The feature weights are fitted by benchmarks/fit_spelling.py, on the data that it credits.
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
