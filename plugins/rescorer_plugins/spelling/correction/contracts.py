"""The contract of applications that correct text, and the records that describe a correction.

A `CorrectionApplication` makes a `Proposer`, which turns a text into `Proposals`: a lattice of the
text and its possible edits. The corrector searches that lattice with the language model, and
returns a `Correction`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from rescorer.decoding.lattice import Lattice
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.ranking import Application
from rescorer.plugins.contracts.scorer import Scorer
from rescorer.runtime.arrays import Array

# Several texts are corrected at once by joining them. This Unicode noncharacter then stands between
# each text and the next, as a paragraph of its own.
TEXT_BREAK = "\uffff"


class Alternative(Struct, frozen=True):
    """A possible replacement, with the probability that it is what the writer meant."""

    text: str
    confidence: float


class Edit(Struct, frozen=True):
    """A proposed change to `original`, the code points from `start` up to `end` of the input."""

    start: int
    end: int
    original: str
    replacement: str
    """The text of the best alternative. An unknown word with no alternative keeps its own text."""
    kind: str
    """The kind of error, such as `non-word` or `homophone`."""
    confidence: float
    """The probability that the replacement is what the writer meant."""
    alternatives: list[Alternative]
    """The likeliest replacements, best first."""
    features: dict[str, float]
    """What each feature, times its weight, adds to the log odds of the replacement."""
    unknown: bool = False
    """Whether the original is not a known word, and so is wrong whatever was meant."""


def moved(edit: Edit, distance: int) -> Edit:
    return replace(edit, start=edit.start + distance, end=edit.end + distance)


class Correction(Struct, frozen=True):
    """A corrected text, with the edits that were found. Their offsets refer to the input."""

    text: str
    edits: list[Edit]
    """The edits that were applied."""
    suggestions: list[Edit]
    """The edits whose confidence was below the threshold, and unknown words with no alternative."""
    foreign: int = 0
    """The number of characters, spaces aside, that were left alone as another language."""


class Proposals(ABC):
    """A text and its possible edits, as a lattice.

    Node n of the lattice stands just before token n of the text. Each arc either keeps the tokens
    that it spans or makes one edit. Edits are numbered from 0, in the order of their nodes.
    """

    lattice: Lattice
    spans: Array
    """A row for each token, with its start and end offsets in the text."""
    unknown: Array
    """Whether each token is an unknown word, which is reported even if no edit is found for it."""
    foreign: Array | None = None
    """Whether each token is in a sentence of another language, if the proposer can tell."""
    edits: Array
    """For each arc, the number of the edit that it makes, or -1 if it keeps the text.

    Arcs that cut the text into words differently may make the same edit.
    """
    nodes: Array
    """For each edit, the first token that it replaces. The array must be sorted."""
    targets: Array
    """For each edit, the token after the last one that it replaces."""

    @abstractmethod
    def features(self, edits: Array) -> Mapping[str, Array]:
        """Return the features of the given edits: for each name, a value for each edit.

        The weighted sum of an edit's features should be its score in the lattice. The corrector
        credits whatever remains of the edit's log odds to the language model, as the feature `lm`.
        """

    @abstractmethod
    def describe(self, edit: int) -> tuple[str, str]:
        """Return the replacement text of an edit, and the name of its kind."""


class UnknownWord(Struct, frozen=True, array_like=True):
    """What a lexicon can tell of a word that no dictionary lists, without any context."""

    neighbours: list[tuple[str, float, float]]
    """The likeliest words one slip away, each with the slip's cost and its own log frequency."""
    traits: dict[str, float]
    """Signs that the word is meant or not, such as `compound`."""


class Proposer(ABC):
    """Finds the possible edits of a text, and scores them without the language model's context."""

    block_length: int = 1 << 19
    """The corrector cuts a text into blocks of at most this many characters for `propose`."""

    @abstractmethod
    def propose(self, text: str, weights: Mapping[str, float]) -> Proposals:
        """Return the lattice of a text and its possible edits, scored with the given weights.

        The text may be several texts joined by `TEXT_BREAK`. The proposals for each of them must
        not depend on the others.
        """

    def unknown_words(self, words: Sequence[str]) -> Mapping[str, UnknownWord]:
        """Describe those of some words, in lower case, that may be slips of the keyboard.

        The checker asks this of the words in code, and of any others that have no sentence.
        """
        return {}


class ContextModel(Scorer):
    """A context network. It scores edits in the first pass, unlike the user's other models."""


class CorrectionApplication(Application, ABC):
    """An application whose candidates are edits to a text."""

    task = "correction"
    refusal_of_lists = "This application corrects text. Use `rescorer correct`."

    def metric(self, language: str) -> str:
        return "f1"

    def for_language(self, language: str) -> "CorrectionApplication":
        """Return the application that corrects a language, given by a code such as `pt`."""
        return self

    @abstractmethod
    def default_weights(self) -> dict[str, float]:
        """Return every tunable number of the corrector, with its default value.

        These are the weight of each feature, the weight `lm` of the language model, and the
        `threshold` of confidence at which an edit is applied. The same names with the prefix
        `second:` apply when further models make a second pass, which adds the features
        `second:gain` and `second:fit`. Names that start with `edit:` hold the error model.
        """

    def weights_for(self, model: NgramModel, with_network: bool) -> Mapping[str, float]:
        """Return the defaults that were fitted for this model, where they differ from the usual.

        `with_network` is false if the user has set the weight `context` to 0.
        """
        return {}

    def with_context(self, network: ContextModel) -> "CorrectionApplication":
        """Return the application with the user's context network in place of its own."""
        raise RescorerError(f"This corrector takes no context network. Leave out {network.name}.")

    @abstractmethod
    def proposer(
        self,
        model: NgramModel,
        weights: Mapping[str, float],
        words: Sequence[str],
        confusions: Sequence[Sequence[str]],
    ) -> Proposer:
        """Make the proposer for a model.

        `words` are the user's own words, which count as correct. Each of `confusions` is a set of
        words that the user says get mixed up.
        """

    def learn(
        self, pairs: Sequence[tuple[str, str]], weights: Mapping[str, float]
    ) -> dict[str, float]:
        """Estimate the error model from pairs of a typed word and the word that was meant.

        `weights` has the present values. Return the new ones, under names that start with `edit:`.
        """
        return {}

    def mistyped(self, sentences: Sequence[str], random: Random) -> list[str]:
        """Put one error into each sentence, to make a synthetic test set.

        A sentence in which no error fits is returned as it is.
        """
        raise RescorerError("This application makes no errors of its own. Give real pairs.")
