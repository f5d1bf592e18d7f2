"""The contract of applications that turn one script into another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from rescorer.decoding.lattice import Lattice
from rescorer.plugins.contracts.ranking import Application

if TYPE_CHECKING:
    from rescorer.ngram.model import NgramModel


class Options(NamedTuple):
    lattice: Lattice
    """With a sentence for each text."""
    text_of: Callable[[list[int]], str]
    """What a path of arcs spells."""
    unread: Sequence[str] = ()
    """The words that could not be converted, and so are kept."""


class Converter(ABC):
    @abstractmethod
    def options(self, texts: Sequence[str]) -> Options: ...


class ConversionApplication(Application, ABC):
    """Its candidates are the best paths of a lattice, whose scores are `score:search`."""

    language: ClassVar[str]
    """That of its output, and the name of its default model."""

    @abstractmethod
    def converter(self, model: "NgramModel") -> Converter: ...
