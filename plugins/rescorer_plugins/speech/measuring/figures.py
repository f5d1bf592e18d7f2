"""The figures of some transcripts, as the dict that --json prints."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rescorer.plugins.contracts import Language, Metric
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.ranking.features import list_batches
from rescorer.ranking.significance import interval, p_value, resampled
from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress
from rescorer.text.normalising import without_punctuation
from rescorer.text.spacing import SPACE_BESIDE_UNSPACED, UNIT
from rescorer.transcripts.nist import first_alternatives
from rescorer_plugins.speech.alignment import Pair, align
from rescorer_plugins.speech.listed_words import PhraseCounter
from rescorer_plugins.speech.measuring.pairing import PairedTexts

_COMMONEST = 10
_GROUPS = 5_000  # More utterances than this are resampled in this many groups.


class Normalisation(NamedTuple):
    """The differences between a transcript and its reference that are not to count."""

    case: bool = False
    punctuation: bool = False
    fillers: bool = False
    numbers: bool = False

    def apply(self, text: str, language: Language) -> str:
        text = unicodedata.normalize("NFC", text)
        text = language.spell_numbers(text) if self.numbers else text
        text = without_punctuation(text) if self.punctuation else text
        if self.fillers:
            text = UNIT.sub(lambda unit: _unless_filler(unit[0], language), text)
        return " ".join((text.lower() if self.case else text).split())


def _unless_filler(word: str, language: Language) -> str:
    return "" if without_punctuation(word).strip().lower() in language.fillers else word


class Measurer:
    def __init__(self, rows: Sequence[PairedTexts], metric: Metric, metric_name: str) -> None:
        self._rows = [  # Until alternatives are aligned as such, the first of each is taken.
            row._replace(references=[*map(first_alternatives, row.references)])
            if row.has_alternatives
            else row
            for row in rows
        ]
        self._metric, self._key = metric, metric_name
        self._units: Callable[[str], Sequence[str]] = str.split
        if metric_name == "cer":
            self._units = partial(SPACE_BESIDE_UNSPACED.sub, "")

    def figures(
        self, names: Sequence[str], phrases: Sequence[str], aligned: bool
    ) -> dict[str, Any]:
        """Measure each transcript. The first one's figures also stand at the top of the result."""
        statistics = self._statistics()
        groups = np.zeros((min(len(statistics), _GROUPS), *statistics.shape[1:]))
        np.add.at(groups, np.arange(len(statistics)) % _GROUPS, statistics)
        values, samples = (self._metric.figure(s) for s in (groups.sum(axis=0), resampled(groups)))
        transcripts = []
        for n, name in enumerate(names):
            figures: dict[str, Any] = {"name": name, self._key: float(values[n])}
            figures["interval"] = interval(samples[:, n])
            if n:
                differences = samples[:, n] - samples[:, 0]
                figures["difference"] = {
                    "value": float(values[n] - values[0]),
                    "interval": interval(differences),
                    "p": p_value(differences),
                }
            transcripts.append(figures | self._details(n, statistics[:, n], phrases, aligned))
        whole = {"metric": self._key, "utterances": len(self._rows)}
        if signature := self._metric.signature({len(self._rows[0].references)}):
            whole["signature"] = signature
        first = {k: v for k, v in transcripts[0].items() if k not in ("name", "alignments")}
        return whole | first | {"transcripts": transcripts}

    def _statistics(self) -> Array:
        """Return the metric's statistics, by utterance and then by transcript."""
        lists = (
            CandidateList([*map(Candidate, row.transcripts)], row.references) for row in self._rows
        )
        parts = []
        with progress("Measuring", len(self._rows)) as advance:
            for batch in list_batches(lists):
                parts.append(self._metric.batch_statistics(batch))
                advance(len(batch))
        return np.vstack(parts).reshape(len(self._rows), len(self._rows[0].transcripts), -1)

    def _details(
        self, n: int, statistics: Array, phrases: Sequence[str], aligned: bool
    ) -> dict[str, Any]:
        texts = [row.transcripts[n] for row in self._rows]
        alignments = [*map(self._alignment, texts, self._rows)]
        details: dict[str, Any] = {
            "counts": dict(self._metric.counts(texts, [row.references for row in self._rows])),
            "commonest_errors": _commonest(alignments),
            "speakers": self._by_speaker(statistics),
        }
        if phrases:
            details["words"] = _listed_words(phrases, texts, self._rows)
        if aligned:
            details["alignments"] = {row.id: alignments[i] for i, row in enumerate(self._rows)}
        return details

    def _alignment(self, text: str, row: PairedTexts) -> list[Pair]:
        ways = (align(self._units(reference), self._units(text)) for reference in row.references)
        return min(ways, key=lambda pairs: sum(meant != found for meant, found in pairs))

    def _by_speaker(self, statistics: Array) -> dict[str, dict[str, float]]:
        places = defaultdict(list)
        for place, row in enumerate(self._rows):
            if row.speaker:
                places[row.speaker].append(place)
        return {
            speaker: {
                "utterances": len(own),
                self._key: float(self._metric.figure(statistics[own].sum(axis=0))),
            }
            for speaker, own in sorted(places.items())
        }


def _commonest(alignments: Sequence[list[Pair]]) -> list[dict[str, object]]:
    errors = Counter(pair for pairs in alignments for pair in pairs if pair[0] != pair[1])
    return [
        {"reference": meant, "transcript": found, "count": count}
        for (meant, found), count in errors.most_common(_COMMONEST)
    ]


def _listed_words(
    phrases: Sequence[str], texts: Sequence[str], rows: Sequence[PairedTexts]
) -> dict[str, Any]:
    """Count the phrases in each utterance. Any beyond the reference's count is a false alarm."""
    count, totals = PhraseCounter(phrases), defaultdict[str, Counter[str]](Counter)
    for text, row in zip(texts, rows, strict=True):
        found, wanted = count(text), count(row.references[0])
        totals["occurrences"].update(wanted)
        totals["found"].update(found & wanted)
        totals["false_alarms"].update(found - wanted)
    sums = {name: counts.total() for name, counts in totals.items()}
    seen = [phrase for phrase in phrases if any(counts[phrase] for counts in totals.values())]
    recall = 100 * sums["found"] / sums["occurrences"] if sums["occurrences"] else None
    each = {phrase: {name: counts[phrase] for name, counts in totals.items()} for phrase in seen}
    return sums | {"recall": recall, "each": each}
