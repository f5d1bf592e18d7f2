"""The contract of applications that turn one script into another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rescorer.decoding.lattice import Lattice
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.ranking import Application


class Options(NamedTuple):
    """All the ways to convert a batch of texts."""

    lattice: Lattice
    """A lattice with one sentence for each text, in which each path is one conversion."""
    text_of: Callable[[list[int]], str]
    """A function from the arc numbers of a path to the text that the path spells."""
    unread: Sequence[str] = ()
    """The words that could not be converted, and so are kept as they were typed."""


class Converter(ABC):
    """A builder of lattices over the words of one model."""

    @abstractmethod
    def options(self, texts: Sequence[str]) -> Options:
        """Return the possible conversions of a batch of texts, for the host to search."""


class ConversionApplication(Application, ABC):
    """An application that converts text from one script into another.

    Its candidates are the best paths through a lattice. A path's score in that search is the
    feature `score:search`, which `weights` can weigh against the models of a second pass.
    """

    task = "conversion"

    language: ClassVar[str]
    """The code of the output's language. Its default model is used if no n-gram model is given."""

    @abstractmethod
    def converter(self, model: NgramModel) -> Converter:
        """Make a converter whose lattices use the word ids of this model."""
