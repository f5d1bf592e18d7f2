"""The contracts of the plugins around the ranker."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, ClassVar

import numpy as np

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError
from rescorer.io.source import Source
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.runtime.arrays import Array


class Feature(ABC):
    """Numbers that describe candidates. One instance sees all the batches of one input."""

    _plugin_kind = "feature"

    @abstractmethod
    def columns(self, lists: Sequence[CandidateList]) -> Mapping[str, Sequence[float] | Array]:
        """Named columns, with a finite value for each candidate of each list in turn.

        Every batch gives the same names. A family of columns is named `family:member`.
        """


class Format:
    """A file or folder to a stream of candidate lists, and back. Either way is optional."""

    _plugin_kind = "format"

    application: ClassVar[str] = "asr"
    """The application for lists in this format, unless the user names one."""
    numbered: ClassVar[bool] = False
    """Whether a list's id is the number, from 0, of its line in the decoder's input."""
    priority: int = 0
    """Of the formats that match, the highest is taken. Below -1 are those of plain text."""

    def matches(self, source: Source) -> bool:
        """Whether the input is in this format, by its `path`, `head` or `sample`."""
        return False

    def is_by_line(self, source: Source | None = None) -> bool:
        """Whether each line of this input, or of the output, is a list that stands alone."""
        return False

    def read(self, source: Source) -> Iterator[CandidateList]:
        raise RescorerError("This format is only written. Name it with --output-format.")

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        """Write ranked lists."""
        raise RescorerError("This format is only read. Write jsonl, text, kaldi, trn or moses.")


class Metric(ABC):
    """A corpus figure that is computed from a sum of statistics."""

    _plugin_kind = "metric"

    label: ClassVar[str] = "Metric"
    """A heading for the figure, with its unit."""
    higher_is_better: ClassVar[bool] = False
    language: str = DEFAULT_LANGUAGE
    """That of the texts, which the host sets before use."""

    @abstractmethod
    def statistics(
        self, texts: Sequence[str], references: Sequence[str]
    ) -> Sequence[Sequence[float]] | Array:
        """A row of numbers for each candidate of one list."""

    def batch_statistics(self, lists: Sequence[CandidateList]) -> Array:
        """The rows of many lists, end to end. Override this for speed."""
        rows = (self.statistics([c.text for c in i.candidates], i.references) for i in lists)
        return np.concatenate([np.asarray(part, float) for part in rows])

    @abstractmethod
    def figure(self, statistics: Array) -> Array:
        """The figure for each sum of rows. The last axis runs along a row."""

    def sentence_loss(self, statistics: Array) -> Array:
        """The loss of each row by itself, which picks a list's best candidate."""
        return self.loss(statistics)

    def counts(
        self, texts: Sequence[str], references: Sequence[Sequence[str]]
    ) -> Mapping[str, int]:
        """Sums to show beside the figure, such as the kinds of error. Each text has references."""
        return {}

    def signature(self, reference_counts: set[int]) -> str | None:
        """What another person needs to reproduce the figure, for lists with so many references."""
        return None

    def loss(self, statistics: Array) -> Array:
        """The figure, turned so that lower is better."""
        return -self.figure(statistics) if self.higher_is_better else self.figure(statistics)


class Application:
    """What is particular to one task."""

    _plugin_kind = "application"

    features: ClassVar[Sequence[str]] = ()
    """The feature plugins to use. Each model adds `lm:NAME` and `oov:NAME` to their columns."""
    consensus: ClassVar[str] = "consensus:words"
    """The feature that --consensus adds, and --no-consensus takes out of `features`."""
    weights: ClassVar[Mapping[str, float]] = {}
    """Weights for use without tuning, by column or by family. Any other column gets 0,
    as do the other scores where one is `first_pass`."""
    untuned_note: ClassVar[str | None] = "Pass --tune DEV or --weights FILE."
    """What to tell a user of these weights."""
    _not_for_lists: ClassVar[str | None] = None
    """If the application cannot rank candidate lists, the error for a user who tries."""

    def metric(self, language: str) -> str:
        """The name of the metric for a language."""
        return "wer"
