"""What the two searches, over CTC frames and over lattices, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rescorer.plugins.contracts.candidates import Candidate

ACOUSTIC, BOOST = "score:acoustic", "score:boost"
Weights = Mapping[str, float]
Slot = dict[str, float]
"""A slot of a confusion network: the posterior of each word, where "" is no word."""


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


class Request(NamedTuple):
    """What is wanted of a search."""

    most: int
    """The number of best texts to find."""
    first_pass: bool = False
    """Whether the text that the recogniser would give by itself is to come before them."""
    is_untuned: bool = False
    """Whether the weights are the defaults. The model then has no say in another language."""


class Found(NamedTuple):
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
    """Set every weight to 0 but those of the sound and of the user's own phrases."""
    return {name: weight * (name in (ACOUSTIC, BOOST)) + 0.0 for name, weight in weights.items()}


class UtteranceSearcher(ABC):
    """A search whose result can be ranked as a candidate list.

    Its weights are the ranker's, but with the families `lm` and `oov` summed over the models.
    """

    content: type
    """The class of the utterances' content."""
    single_case: bool = False
    """Whether the input cannot show case, so that case must not count as an error."""

    @abstractmethod
    def defaults(self, utterance: Utterance) -> dict[str, float]:
        """Return the weights to use without tuning, for inputs like this one."""

    @abstractmethod
    def can_use(self, weights: Weights) -> bool:
        """Say whether the search makes sense with these weights, which tuning does not ensure."""

    @abstractmethod
    def search(self, utterance: Utterance, weights: Weights, request: Request) -> Found:
        """Find the best texts."""

    def oracle(self, utterance: Utterance, reference: str) -> str | None:
        """Return the input's nearest text to a reference, or None if it is not known."""
        return None
