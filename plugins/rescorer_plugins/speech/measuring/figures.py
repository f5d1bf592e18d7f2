"""The figures of some transcripts, as the dict that --json prints."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from rescorer.plugins.contracts import Metric
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.ranking.batching import list_batches
from rescorer.runtime.arrays import Array
from rescorer.runtime.progress import progress
from rescorer.text.spacing import joined
from rescorer_plugins.speech.alignment import Pair
from rescorer_plugins.speech.listed_words import PhraseCounter
from rescorer_plugins.speech.measuring.intervals import Resampling, are_enough, summed
from rescorer_plugins.speech.measuring.pairing import PairedTexts
from rescorer_plugins.speech.measuring.stretches import LONG, Alignment
from rescorer_plugins.speech.measuring.tables import Figures
from rescorer_plugins.speech.measuring.utterances import (
    Aligner,
    uses_alternatives,
)

_COMMONEST = 10
_BLOCKS = 20  # Few long blocks keep most of the correlation of neighbouring errors inside them.
_ERROR_RATES = "wer", "cer"


class Measurer:
    def __init__(
        self,
        rows: Sequence[PairedTexts],
        metric: Metric,
        metric_name: str,
        aligner: Aligner,
        is_chosen: bool = False,
    ) -> None:
        """`is_chosen` says that the texts, and not the user, called for the normaliser."""
        self._metric, self._key, self._normaliser = metric, metric_name, aligner.normaliser
        self.label, self._is_chosen = metric.label, is_chosen
        has_alternatives = uses_alternatives(rows)
        self._counts_as_sclite = has_alternatives and metric_name in _ERROR_RATES
        aligned = aligner.as_sclite if has_alternatives else aligner.by_fewest_edits
        self.utterances = []
        with progress("Aligning", len(rows)) as advance:
            for row in rows:
                self.utterances.append(aligned(row))
                advance(1)

    def figures(self, names: Sequence[str], phrases: Sequence[str], aligned: bool) -> Figures:
        """Measure each transcript. The first one's figures also stand at the top of the result."""
        if self._counts_as_sclite:
            statistics = _errors_and_lengths(each.alignments for each in self.utterances)
        else:
            statistics = self._statistics([(u.transcripts, u.references) for u in self.utterances])
        values = self._metric.figure(statistics.sum(axis=0)).tolist()
        units, resampling = self._resampling(statistics)
        listed = self._listed_words(phrases) if phrases else []
        transcripts = []
        for n, name in enumerate(names):
            figures: Figures = {"name": name, self._key: values[n]}
            margins = resampling.margins(n) if resampling else None
            figures["interval"] = self._interval(values[n], margins)
            if n:
                figures["difference"] = self._difference(values[n] - values[0], n, resampling)
            figures |= self._details(n, statistics[:, n])
            if phrases:
                figures["words"] = listed[n]
            if aligned:
                figures["alignments"] = {u.id: u.alignments[n].pairs for u in self.utterances}
            transcripts.append(figures)
        whole = {
            "metric": self._key,
            "normalisation": self._normaliser.label,
            "normalisation_is_chosen": self._is_chosen,
            "alignment": "sclite" if self._counts_as_sclite else "fewest edits",
            "utterances": len(self.utterances),
            "resampled": units,
        }
        if signature := self._metric.signature({len(self.utterances[0].references)}):
            whole["signature"] = signature
        first = {k: v for k, v in transcripts[0].items() if k not in ("name", "alignments")}
        return whole | first | {"transcripts": transcripts}

    def _statistics(self, texts: Sequence[tuple[list[str], list[str]]]) -> Array:
        """Return the metric's statistics, by pair of transcripts and references, and transcript."""
        lists = (CandidateList([*map(Candidate, found)], wanted) for found, wanted in texts)
        parts = []
        with progress("Measuring", len(texts)) as advance:
            for batch in list_batches(lists):
                parts.append(self._metric.batch_statistics(batch))
                advance(len(batch))
        return np.vstack(parts).reshape(len(texts), len(texts[0][0]), -1)

    def _resampling(self, statistics: Array) -> tuple[Figures | None, Resampling | None]:
        """Take the largest unit of which there are enough, since errors cluster within each."""
        lengths = np.array([each.words for each in self.utterances])
        speakers = np.array([each.speaker or "" for each in self.utterances])
        if are_enough(by_speaker := summed(lengths, speakers)):
            unit, statistics, lengths = "speakers", summed(statistics, speakers), by_speaker
        elif are_enough(lengths):
            unit = "recordings" if lengths.mean() > LONG else "utterances"
        else:
            blocks = self._blocks()
            unit, lengths = "blocks", np.array([block[0].length for block in blocks])
            if not are_enough(lengths):
                return None, None
            statistics = self._block_statistics(blocks)
        resampling = Resampling(statistics, lengths, self._metric.figure)
        return {"unit": unit, "count": len(lengths)}, resampling

    def _blocks(self) -> list[list[Alignment]]:
        """Join consecutive stretches into blocks of about one length: the method of batch means."""
        stretches = [s.alignments for each in self.utterances for s in each.stretches()]
        total, passed = sum(each[0].length for each in stretches) + 1, 0
        blocks = defaultdict[int, list[list[Alignment]]](list)
        for alignments in stretches:
            blocks[_BLOCKS * passed // total].append(alignments)
            passed += alignments[0].length
        return [
            [
                Alignment.of([*chain(*(each.pairs for each in own))])
                for own in zip(*block, strict=True)
            ]
            for block in blocks.values()
        ]

    def _block_statistics(self, blocks: list[list[Alignment]]) -> Array:
        if self._key in _ERROR_RATES:
            return _errors_and_lengths(blocks)
        texts = [
            ([joined([b for _, b in each.pairs if b])], [joined([a for a, _ in each.pairs if a])])
            for each in chain(*blocks)
        ]
        return self._statistics(texts).reshape(len(blocks), len(blocks[0]), -1)

    def _interval(self, value: float, margins: list[float] | None, floor: float = 0) -> list[float]:
        """Put margins around a figure, or around a difference, whose `floor` is -100.

        Where the data tell nothing of the spread, the interval is the whole scale.
        """
        below, above = margins or (0, 0)
        if margins and self._key in _ERROR_RATES:
            # By the rule of three, what was never seen may yet be expected three times.
            least = 300 / max(sum(each.alignments[0].length for each in self.utterances), 1)
            below, above = min(below, -least), max(above, least)
        if np.isclose(below, above):
            return [min(floor, value), max(100.0, value)]
        return [max(value + below, floor) if value >= floor else value + below, value + above]

    def _difference(self, value: float, n: int, resampling: Resampling | None) -> Figures:
        if all(u.alignments[n].pairs == u.alignments[0].pairs for u in self.utterances):
            return {"value": value, "interval": [value, value], "p": 1.0}
        margins = resampling.margins(n, beside=0) if resampling else None
        p = resampling.p_value(n, beside=0) if resampling else 1.0
        return {"value": value, "interval": self._interval(value, margins, floor=-100), "p": p}

    def _details(self, n: int, statistics: Array) -> Figures:
        pairs = chain.from_iterable(each.alignments[n].pairs for each in self.utterances)
        errors = Counter(pair for pair in pairs if pair[0] != pair[1])
        if self._counts_as_sclite:
            counts = _by_kind(errors)
        else:
            texts = [each.transcripts[n] for each in self.utterances]
            counts = dict(self._metric.counts(texts, [each.references for each in self.utterances]))
        commonest = [
            {"reference": meant, "transcript": found, "count": count}
            for (meant, found), count in errors.most_common(_COMMONEST)
        ]
        length = {"length": float(statistics[:, 1].sum())} if self._key in _ERROR_RATES else {}
        speakers = self._by_speaker(statistics)
        return length | {"counts": counts, "commonest_errors": commonest, "speakers": speakers}

    def _by_speaker(self, statistics: Array) -> dict[str, dict[str, float]]:
        places = defaultdict(list)
        for place, each in enumerate(self.utterances):
            if each.speaker:
                places[each.speaker].append(place)
        return {
            speaker: {
                "utterances": len(own),
                self._key: float(self._metric.figure(statistics[own].sum(axis=0))),
            }
            for speaker, own in sorted(places.items())
        }

    def _listed_words(self, phrases: Sequence[str]) -> list[Figures]:
        """Count the phrases in each utterance. Any beyond the reference's are false alarms."""
        spellings = {self._normaliser(phrase): phrase for phrase in phrases}
        count = cache(PhraseCounter([*spellings]).__call__)
        totals = [defaultdict[str, Counter[str]](Counter) for _ in self.utterances[0].transcripts]
        for each in self.utterances:
            for own, text, reading in zip(totals, each.transcripts, each.readings, strict=True):
                found, wanted = count(text), count(reading)
                own["occurrences"].update(wanted)
                own["found"].update(found & wanted)
                own["false_alarms"].update(found - wanted)
        return [_recall(own, spellings) for own in totals]


def _errors_and_lengths(rows: Iterable[list[Alignment]]) -> Array:
    return np.array([[(each.errors, each.length) for each in row] for row in rows], float)


def _by_kind(errors: Counter[Pair]) -> dict[str, int]:
    counts = dict.fromkeys(("substitutions", "deletions", "insertions"), 0)
    for (meant, found), count in errors.items():
        counts["substitutions" if meant and found else "deletions" if meant else "insertions"] += (
            count
        )
    return counts


def _recall(totals: Mapping[str, Counter[str]], spellings: Mapping[str, str]) -> dict[str, Any]:
    sums = {name: counts.total() for name, counts in totals.items()}
    recall = 100 * sums["found"] / sums["occurrences"] if sums["occurrences"] else None
    each = {
        listed: {name: counts[phrase] for name, counts in totals.items()}
        for phrase, listed in spellings.items()
        if any(counts[phrase] for counts in totals.values())
    }
    return sums | {"recall": recall, "each": each}
