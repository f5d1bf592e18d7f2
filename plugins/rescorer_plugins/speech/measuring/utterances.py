"""Normalises the texts of each utterance, and aligns each transcript to its nearest reference."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from rescorer.errors import quote
from rescorer.plugins.normaliser import Normaliser
from rescorer.text.spacing import SPACE_BESIDE_UNSPACED, joined
from rescorer.transcripts.nist import first_alternatives
from rescorer_plugins.speech.alignment import align
from rescorer_plugins.speech.measuring.alternatives import State, has_choices, network_of
from rescorer_plugins.speech.measuring.pairing import PairedTexts
from rescorer_plugins.speech.measuring.sclite import align_networks
from rescorer_plugins.speech.measuring.stretches import Alignment, Stretch, stretches_of

_Units = Callable[[str], Sequence[str]]
_nearest = partial(min, key=attrgetter("errors"))


class Utterance(NamedTuple):
    id: str
    speaker: str | None
    words: int
    references: list[str]
    """Of any alternatives, these have the first."""
    transcripts: list[str]
    """Of any alternatives, these have the best."""
    alignments: list[Alignment]
    readings: list[str]
    """For each transcript, the reference with the alternatives that suit it best."""

    def stretches(self) -> Iterator[Stretch]:
        return stretches_of(self.id, self.alignments, self.words)


def uses_alternatives(rows: Sequence[PairedTexts]) -> bool:
    """Parentheses in a transcript tell nothing, since many recognisers write `(laughs)`."""
    return any(
        any(map(has_choices, row.references)) or any("{" in text for text in row.transcripts)
        for row in rows
        if row.has_alternatives
    )


class Aligner(NamedTuple):
    normaliser: Normaliser
    split: _Units
    """Splits a text into words."""
    by_character: bool

    def by_fewest_edits(self, row: PairedTexts) -> Utterance:
        units: _Units = partial(SPACE_BESIDE_UNSPACED.sub, "") if self.by_character else self.split
        references = [*map(self.normaliser, row.references)]
        transcripts = [*map(self.normaliser, row.transcripts)]
        wanted = [*map(units, references)]
        alignments = [
            _nearest([Alignment.of(align(each, found)) for each in wanted])
            for found in map(units, transcripts)
        ]
        words, readings = len(self.split(references[0])), references[:1] * len(transcripts)
        return Utterance(row.id, row.speaker, words, references, transcripts, alignments, readings)

    def as_sclite(self, row: PairedTexts) -> Utterance:
        """Characters are aligned as if each were a word, so spaces do not count."""
        references = [self.normaliser(first_alternatives(text)) for text in row.references]
        alignments = self._as_networks(row, self.split)
        # The optional words that the other side lacks are in brackets.
        taken = [[pair for pair in each.pairs if pair[0][:1] != "("] for each in alignments]
        readings = [joined([meant for meant, _ in pairs if meant]) for pairs in taken]
        transcripts = [joined([found for _, found in pairs if found]) for pairs in taken]
        words = alignments[0].length
        if self.by_character:
            alignments = self._as_networks(row, lambda text: text.replace(" ", ""))
        return Utterance(row.id, row.speaker, words, references, transcripts, alignments, readings)

    def _as_networks(self, row: PairedTexts, units: _Units) -> list[Alignment]:
        def network(text: str, side: str) -> list[State]:
            where = f"The {side} of {quote(row.id)}"
            return network_of(text, lambda run: units(self.normaliser(run)), where)

        references = [network(text, "reference") for text in row.references]
        transcripts = (network(text, "transcript") for text in row.transcripts)
        return [
            _nearest([align_networks(wanted, found) for wanted in references])
            for found in transcripts
        ]
