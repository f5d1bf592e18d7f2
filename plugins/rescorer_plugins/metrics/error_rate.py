from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from rescorer.plugin_api import Array, Metric, log, quote

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\u3001-\u303f\uff01-\uff60]"
# Every mark but an apostrophe inside a word, and a point or comma inside a number.
_MARK = regex.compile(r"(?!(?<=\p{L})'\p{L}|(?<=\d)[.,]\d)\p{P}")
_KINDS = {"replace": "substitutions", "delete": "deletions", "insert": "insertions"}
_SEGMENTING_SPACE = regex.compile(rf"(?<={_UNSPACED}) | (?={_UNSPACED})")


class ErrorRate(Metric):
    """The edits of a whole corpus over its reference length, in percent.

    With several references, the edits are to the nearest and the length is the mean.
    """

    _warned = False

    def __init__(self, lowercase: bool = False, punctuation: bool = True) -> None:
        self._lowercase, self._punctuation = lowercase, punctuation

    def _normalised(self, text: str) -> Sequence[str]:
        text = text.lower() if self._lowercase else text
        return self.units(text if self._punctuation else _MARK.sub(" ", text.replace("’", "'")))

    @abstractmethod
    def units(self, text: str) -> Sequence[str]: ...

    def statistics(self, texts: Sequence[str], references: Sequence[str]) -> Array:
        targets = [self._normalised(reference) for reference in references]
        hypotheses = [self._normalised(text) for text in texts]
        edits = [[Levenshtein.distance(h, target) for h in hypotheses] for target in targets]
        rows = np.empty((len(texts), 2))
        rows[:, 0] = [min(column) for column in zip(*edits, strict=True)]
        rows[:, 1] = sum(map(len, targets)) / len(targets)
        if not (self._warned or self._lowercase) and rows[0, 0] > max(rows[0, 1] / 2, 3):
            self._warn_of_case(texts[0], references[0], rows[0, 0])
        return rows

    def _warn_of_case(self, text: str, reference: str, edits: float) -> None:
        folded = self._normalised(text.lower()), self._normalised(reference.lower())
        if Levenshtein.distance(*folded) < edits / 2:
            self._warned = True
            log.warning(
                "%s and its reference %s differ mostly in case, which counts as errors. "
                "Pass --ignore-case.",
                quote(text, 30),
                quote(reference, 30),
            )

    def counts(self, text: str, references: Sequence[str]) -> dict[str, int]:
        found = self._normalised(text)
        edits = min((Levenshtein.editops(self._normalised(r), found) for r in references), key=len)
        tags = [edit[0] for edit in edits.as_list()]
        return {name: tags.count(tag) for tag, name in _KINDS.items()}

    def figure(self, statistics: Array) -> Array:
        edits, length = statistics[..., 0], statistics[..., 1]
        return 100 * edits / np.where(length > 0, length, 1)


class WordErrorRate(ErrorRate):
    """Word error rate, over the words between white space."""

    label = "WER (% of words)"

    def units(self, text: str) -> list[str]:
        return text.split()


class CharacterErrorRate(ErrorRate):
    """Character error rate. A space counts, except beside Chinese or Japanese."""

    label = "CER (% of characters)"

    def units(self, text: str) -> str:
        return _SEGMENTING_SPACE.sub("", " ".join(text.split()))
