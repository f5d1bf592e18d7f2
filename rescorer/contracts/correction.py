"""The contract of applications that correct text, and what a correction is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from rescorer.arrays import Array
from rescorer.contracts.lattice import Lattice
from rescorer.contracts.ranking import Application

if TYPE_CHECKING:
    from rescorer.ngram.model import NgramModel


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


class Correction(Struct, frozen=True):
    text: str
    edits: list[Edit]
    """Those that were applied."""
    suggestions: list[Edit]
    """Those that were not confident enough."""


class Proposals(ABC):
    """A text as a lattice. The first arc from each node keeps the text, and goes to the next."""

    lattice: Lattice
    spans: Array
    """The start and end, in the text, of what each node's first arc keeps."""
    unknown: Array
    """For each node, whether that is no word, and so is worth a report in any case."""

    @abstractmethod
    def features(self, arcs: Array) -> Mapping[str, Array]:
        """Named columns. Their weighted sum is an arc's score, less a part that has no weight."""

    @abstractmethod
    def describe(self, node: int, arc: int) -> tuple[str, str]:
        """The text that an arc from this node stands for, and its kind of edit."""


class Proposer(ABC):
    @abstractmethod
    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals: ...


class CorrectionApplication(Application, ABC):
    """An application whose candidates are edits to a text."""

    @abstractmethod
    def default_weights(self) -> dict[str, float]:
        """Those of its features, `lm`, `threshold`, and the same again after `second:`."""

    @abstractmethod
    def proposer(
        self,
        model: "NgramModel",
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
