"""The contract of applications that correct text, and what a correction is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from random import Random

from msgspec import Struct

from rescorer.decoding.lattice import Lattice
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.ranking import Application
from rescorer.runtime.arrays import Array

# A noncharacter. As a paragraph of its own, it stands between texts that are corrected at once.
TEXT_BREAK = "\uffff"


class Alternative(Struct, frozen=True):
    text: str
    confidence: float


class Edit(Struct, frozen=True):
    """A proposal for `original`, which is the code points from `start` to `end` of the input."""

    start: int
    end: int
    original: str
    replacement: str
    """The best alternative, or the original for an unknown word that has none."""
    kind: str
    confidence: float
    """The probability that the replacement is what the writer meant."""
    alternatives: list[Alternative]
    features: dict[str, float]
    """The parts of the replacement's log odds against the original."""
    unknown: bool = False
    """Whether the original is no word, and so is wrong whatever was meant."""


class Correction(Struct, frozen=True):
    text: str
    edits: list[Edit]
    """Those that were applied."""
    suggestions: list[Edit]
    """Those that were not confident enough."""


class Proposals(ABC):
    """A text as a lattice, whose arcs keep the text or make numbered edits."""

    lattice: Lattice
    spans: Array
    """The start and end, in the text, of each node's token."""
    unknown: Array
    """For each node, whether its token is no word, and so is worth a report in any case."""
    edits: Array
    """The edit that each arc makes, or -1. Arcs that cut the text differently may share one."""
    nodes: Array
    targets: Array
    """Each edit replaces the tokens from its node up to its target. They are sorted by node."""

    @abstractmethod
    def features(self, edits: Array) -> Mapping[str, Array]:
        """Named columns. Their weighted sum is an edit's score, less a part that has no weight."""

    @abstractmethod
    def describe(self, edit: int) -> tuple[str, str]:
        """The replacement, and the kind of edit."""


class Proposer(ABC):
    block_length: int = 1 << 19
    """The most characters that it is given at once."""

    @abstractmethod
    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals:
        """Nothing on one side of a `TEXT_BREAK` may bear on the other."""


class CorrectionApplication(Application, ABC):
    """An application whose candidates are edits to a text."""

    _not_for_lists = "This application corrects text. Use `rescorer correct`."

    def metric(self, language: str) -> str:
        return "f1"

    def for_language(self, language: str) -> "CorrectionApplication":
        """The application for a model of this language, given as a code such as `pt`."""
        return self

    @abstractmethod
    def default_weights(self) -> dict[str, float]:
        """Those of its features, `lm`, `threshold`, and the same again after `second:`."""

    @abstractmethod
    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        """`words` are the user's own, and each of `confusions` is words that get mixed up."""

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        """The error model, as weights named `edit:...`, from pairs of typed and meant words."""
        return {}

    def mistyped(self, sentences: Sequence[str], random: Random) -> list[str]:
        """For synthetic test sets: each sentence with one error, or as it is if none fits."""
        raise RescorerError("This application makes no errors of its own. Give real pairs.")
