"""What the two searches, over CTC frames and over lattices, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.candidates import Candidate
from rescorer.ranking.foreign_text import ForeignText

ACOUSTIC, BOOST = "score:acoustic", "score:boost"
MAX_WEIGHT_RATIO = 1e6
"""A score is lost in rounding if another has a weight that is this many times heavier."""
Weights = Mapping[str, float]
Slot = dict[str, float]
"""A slot of a confusion network: the posterior of each word, where "" is no word."""


class Options(NamedTuple):
    """The options for reading and searching. One that is None is found from the input."""

    labels: Any
    """The labels of a CTC network, or the path of Kaldi's words.txt."""
    beam: int | None
    blank: int | str | None
    word_mark: str | None
    scale: str | None
    frame_seconds: float | None
    acoustic_scale: float | None
    encoding: str


class Utterance(NamedTuple):
    id: str
    where: str
    """The file, and the place in it, for messages."""
    content: Any
    """A matrix of frames, or a `WordLattice`."""
    references: tuple[str, ...] = ()


class TimedWord(NamedTuple):
    word: str
    start: float | None
    """The time in seconds, or None if the input has no times."""
    end: float | None
    log_odds: float
    """The log odds that the word is right, before any calibration on the user's own data."""


class SearchRequest(NamedTuple):
    n_best: int
    first_pass: bool
    """Whether to put the recogniser's own best text before the `n_best` texts."""
    is_untuned: bool
    """Whether the weights are the defaults. If so, the model is left out for foreign text."""


class SearchResult(NamedTuple):
    """The result of searching one utterance."""

    candidates: list[Candidate]
    """Distinct texts with their named scores, the best first."""
    words: Callable[[str], list[TimedWord]]
    """A function that gives the words of one of those texts."""
    seconds: float | None
    """The length of the utterance, if it is known."""
    consensus: Callable[[], tuple[list[TimedWord], list[Slot]]] | None = None
    """For a lattice, a function that gives its consensus and its confusion network."""
    is_foreign: bool = False
    """Whether the search left the model out, since it does not know the language."""


def without_language(weights: Weights) -> dict[str, float]:
    """Set every weight to 0, except those of the acoustic score and of the user's phrases."""
    return {name: float(w) if name in (ACOUSTIC, BOOST) else 0.0 for name, w in weights.items()}


class UtteranceSearcher(ABC):
    """A search whose result can be ranked as a candidate list.

    Its weights are the ranker's, but with the families `lm` and `oov` summed over the models.
    """

    content: type
    """The class of the utterances' content."""
    single_case: bool = False
    """Whether the input cannot show case, so that case must not count as an error."""

    def __init__(self, model: NgramModel, user_named_model: bool, options: Options) -> None:
        self.model, self.user_named_model, self.options = model, user_named_model, options
        self.foreign_text = ForeignText(model)

    def is_too_unlikely(self, text: str) -> bool:
        """Say whether a default model finds a text too unlikely. A named model is trusted."""
        if self.user_named_model:
            return False
        return bool(self.foreign_text.is_costly(self.model.score_batch([text], True, True))[0])

    @abstractmethod
    def defaults(self, utterance: Utterance) -> dict[str, float]:
        """Return the weights to use without tuning, for inputs like this one."""

    @abstractmethod
    def can_use(self, weights: Weights) -> bool:
        """Say whether the search makes sense with these weights, which tuning does not ensure."""

    @abstractmethod
    def search(
        self, utterance: Utterance, weights: Weights, request: SearchRequest
    ) -> SearchResult:
        """Find the best texts."""

    def oracle(self, utterance: Utterance, reference: str) -> str | None:
        """Return the input's nearest text to a reference, or None if it is not known."""
        return None
