"""The contract of applications that turn one script into another."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from rescorer.decoding.lattice import Lattice
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.ranking import Application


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
    """The code of the language of its output, whose default model it uses."""

    @abstractmethod
    def converter(self, model: NgramModel) -> Converter: ...
