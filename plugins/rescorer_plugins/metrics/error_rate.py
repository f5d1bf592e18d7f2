import re
import sys
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from rescorer.ngram.words.fields import split_lines
from rescorer.ngram.words.string_index import StringIndex
from rescorer.plugin_api import Array, Batch, Candidate, CandidateList, Language, Metric, log
from rescorer.plugins.normaliser import Normaliser
from rescorer.runtime.arrays import starts_of
from rescorer.text import scripts
from rescorer.text.joined_lines import JoinedLines
from rescorer.text.normalising import without_punctuation
from rescorer.text.spacing import UNIT

_UNSPACED = rf"(?:[\p{{Han}}\p{{Hiragana}}\p{{Katakana}}]|{scripts.WIDE_MARKS})"
_SEGMENTING_SPACE = regex.compile(rf"(?<={_UNSPACED}) | (?={_UNSPACED})")
_HAS_UNSPACED = re.compile(scripts.UNSPACED).search
_KINDS = {"replace": "substitutions", "delete": "deletions", "insert": "insertions"}
# Given a guess at the distance, rapidfuzz searches a band around the diagonal, and doubles it until
# the result is exact (Ukkonen 1985). The time is then the length times the edits, not its square.
_FEW_EDITS = 31
_distance = partial(Levenshtein.distance, score_hint=_FEW_EDITS)
_CHECKED_LISTS, _CHECKED_LENGTH = 100, 2_000
_MANY_ERRORS = 0.2


class ErrorRate(Metric):
    """The edits of a whole corpus over its reference length, in percent.

    With several references, the edits are counted to the nearest, and the length is their mean.
    """

    is_error_rate = True

    def __init__(self, lowercase: bool = False, punctuation: bool = True) -> None:
        self._normaliser = Normaliser(None, Language(), case=lowercase, punctuation=not punctuation)
        self._is_checked = lowercase and not punctuation

    @abstractmethod
    def units(self, texts: Sequence[str]) -> Sequence[Sequence[object]]:
        """Return each text as a sequence of the units that are counted, such as words."""

    def _as_units(
        self, texts: Sequence[str], references: Sequence[Sequence[str]]
    ) -> tuple[Sequence[Sequence[object]], Sequence[Sequence[object]], Array]:
        """Return the texts' units, the references' units, and each list's first reference."""
        every = [*texts, *chain.from_iterable(references)]
        units = self.units(self._normalised(every))
        return units[: len(texts)], units[len(texts) :], starts_of([*map(len, references)])

    def _normalised(self, texts: list[str]) -> list[str]:
        return texts if self._normaliser.label == "none" else [*map(self._normaliser, texts)]

    def statistics(self, texts: Sequence[str], references: Sequence[str]) -> Array:
        return self.batch_statistics([CandidateList([*map(Candidate, texts)], [*references])])

    def batch_statistics(self, lists: Sequence[CandidateList]) -> Array:
        batch = Batch.of(lists)
        found, wanted, starts = self._as_units(batch.texts, batch.references)
        sizes, counts = batch.sizes, np.diff(starts)
        first, last = np.repeat(starts[:-1], sizes), np.repeat(starts[1:] - 1, sizes)
        edits, wanted_array = np.full(len(found), np.inf), np.fromiter(wanted, object, len(wanted))
        for n in range(counts.max()):
            targets = wanted_array[np.minimum(first + n, last)].tolist()
            distances = cpdist(found, targets, scorer=Levenshtein.distance, score_hint=_FEW_EDITS)
            edits = np.minimum(edits, distances)
        lengths = np.add.reduceat([*map(len, wanted)], starts[:-1]) / counts
        if self.gives_advice and not self._is_checked:
            self._check(lists)
        return np.column_stack([edits, np.repeat(lengths, sizes)])

    def _check(self, lists: Sequence[CandidateList]) -> None:
        """Warn of lists that look like translations, and of many errors of case or punctuation."""
        self._is_checked = True
        if lists[0].source:
            log.warning("The lists have sources. If they are translations, give --app translation.")
        pairs = [(item.candidates[0].text, item.references[0]) for item in lists[:_CHECKED_LISTS]]
        texts = self._normalised([text[:_CHECKED_LENGTH] for pair in pairs for text in pair])

        def edits(texts: Sequence[str]) -> int:
            units = self.units(texts)
            return sum(map(Levenshtein.distance, units[::2], units[1::2]))

        lowered, every = [*map(str.lower, texts)], edits(texts)
        neither = edits([*map(without_punctuation, lowered)])
        if every - neither > max(_MANY_ERRORS * every, 3):
            # A cause is named unless the other one alone explains nearly as much.
            left = {"case": edits([*map(without_punctuation, texts)])}
            left["punctuation"] = edits(lowered)
            causes = [cause for cause in left if left[cause] - neither > (every - neither) / 10]
            log.warning(
                "%s alone %s for %.0f%% of the errors%s. Pass %s.",
                " and ".join(causes).capitalize(),
                "account" if len(causes) > 1 else "accounts",
                100 * (1 - neither / every),
                f" in the first {_CHECKED_LISTS} texts" if len(lists) > _CHECKED_LISTS else "",
                " ".join(f"--ignore-{cause}" for cause in causes),
            )

    def counts(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, int]:
        found, wanted, starts = self._as_units(texts, references)
        edits = []
        for text, (start, end) in zip(found, pairwise(starts.tolist()), strict=True):
            nearest = wanted[start]
            if end - start > 1:
                nearest = min(wanted[start:end], key=partial(_distance, text))
            if nearest != text:
                edits += Levenshtein.editops(nearest, text, score_hint=_FEW_EDITS).as_list()
        kinds = Counter(map(itemgetter(0), edits))
        return {name: kinds[kind] for kind, name in _KINDS.items()}

    def figure(self, statistics: Array) -> Array:
        edits, length = statistics[..., 0], statistics[..., 1]
        return 100 * edits / np.where(length > 0, length, 1)


class WordErrorRate(ErrorRate):
    """Word error rate. Chinese and Japanese go by character, unless they are `segmented`."""

    label = "WER (% of words)"
    _words: StringIndex | None = None

    def __init__(
        self, lowercase: bool = False, punctuation: bool = True, segmented: bool = False
    ) -> None:
        super().__init__(lowercase, punctuation)
        self._is_segmented = segmented

    def _split(self, text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text)
        return (
            UNIT.findall(text) if not self._is_segmented and _HAS_UNSPACED(text) else text.split()
        )

    def units(self, texts: Sequence[str]) -> Sequence[Sequence[object]]:
        """Encode each distinct word as one character, since strings are compared fastest."""
        if not (lines := JoinedLines.of(texts)).text.isascii():
            lines = JoinedLines.of([t if t.isascii() else " ".join(self._split(t)) for t in texts])
        fields = split_lines(lines)
        if self._words is None or len(self._words) > 100_000:
            self._words = StringIndex.empty()
        ids = self._words.add(fields.data, fields.spans)
        if ids.max(initial=0) >= sys.maxunicode:
            return [*map(self._split, texts)]
        codes = np.insert(ids + 1, fields.lines[1:], 0).astype("<u4")  # A 0 ends each text.
        return str(codes.data, "utf-32-le", "surrogatepass").split("\0")[:-1]


class CharacterErrorRate(ErrorRate):
    """Character error rate. A space counts, except beside Chinese or Japanese."""

    label = "CER (% of characters)"

    def units(self, texts: Sequence[str]) -> list[str]:
        composed = (unicodedata.normalize("NFC", text) for text in texts)
        return [_SEGMENTING_SPACE.sub("", " ".join(text.split())) for text in composed]
