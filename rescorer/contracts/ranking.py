"""The contracts of the plugins around the ranker."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, ClassVar

from rescorer.arrays import Array
from rescorer.contracts.candidates import CandidateList
from rescorer.files import FilePath


class Feature(ABC):
    """Numbers that describe candidates. One instance sees all the batches of one input."""

    @abstractmethod
    def columns(self, lists: Sequence[CandidateList]) -> Mapping[str, Sequence[float] | Array]:
        """Named columns, with a finite value for each candidate of each list in turn.

        Every batch gives the same names. A family of columns is named `family:member`.
        """


class Format(ABC):
    """A file or folder to a stream of candidate lists, and back."""

    @abstractmethod
    def read(self, path: FilePath, encoding: str) -> Iterator[CandidateList]: ...

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        """Write ranked lists."""
        raise NotImplementedError


class Metric(ABC):
    """A corpus figure that is computed from a sum of statistics."""

    label: ClassVar[str] = "Metric"
    """A heading for the figure, with its unit."""
    higher_is_better: ClassVar[bool] = False

    @abstractmethod
    def statistics(
        self, texts: Sequence[str], references: Sequence[str]
    ) -> Sequence[Sequence[float]] | Array:
        """A row of numbers for each candidate of one list."""

    @abstractmethod
    def figure(self, statistics: Array) -> Array:
        """The figure for each sum of rows. The last axis runs along a row."""

    def loss(self, statistics: Array) -> Array:
        """The figure, turned so that lower is better."""
        return -self.figure(statistics) if self.higher_is_better else self.figure(statistics)


class Application:
    """What is particular to one task."""

    features: ClassVar[Sequence[str]] = ()
    """The feature plugins to use. Each model adds `lm:NAME` and `oov:NAME` to their columns."""
    weights: ClassVar[Mapping[str, float]] = {}
    """Weights for use without tuning, by column or by family. Any other column gets 0."""
    untuned_note: ClassVar[str | None] = "Pass --tune DEV or --weights FILE."
    """What to tell a user of these weights."""

    def metric(self, language: str) -> str:
        """The name of the metric for a language."""
        return "wer"
