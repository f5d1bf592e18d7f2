"""Formats that have the same number of lines for each input, and no ids."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, log, quote
from rescorer_plugins.formats.rows import Row, grouped, number

NEGATIVE_SCORE = re.compile(r"(-[\d.]|0\.0)[\d.e+-]*\s*\|\|\|")
"""Matches the start of a line of CTranslate2's. A line of Moses has an id there, which is never
negative and has no point."""

_REMEDY = (
    "Check the beam_size. "
    "Give unequal or unsorted beams as a table with the columns id, text and score."
)

_Line = tuple[str, str, float]
"""A line's place in its file, its text and its score."""


class _Beams(Format):
    def __init__(self, beam_size: Annotated[int, Meta(ge=1)] | None = None) -> None:
        self._size = beam_size


class CTranslate2(_Beams):
    """CTranslate2's lines of `score ||| text`, the same number for each sentence."""

    application = "translation"
    numbered = True
    priority = 1

    def matches(self, source: Source) -> bool:
        return any(map(NEGATIVE_SCORE.match, source.sample))

    def read(self, source: Source) -> Iterator[CandidateList]:
        if self._size is None:
            raise RescorerError(
                f"{source.name}: CTranslate2's lines do not show where a list ends. Give "
                "--format ctranslate2:beam_size=N, where N is the run's num_hypotheses."
            )
        return grouped(_rows((_scored(*line) for line in source.lines()), self._size, source.name))


def _scored(where: str, line: str) -> _Line:
    score, *fields = line.split("|||")
    if not fields:
        raise RescorerError(f"{where}: {quote(line)} is not `score ||| text`. Remove the line.")
    return where, fields[0], number(score.strip(), where)  # The tokens' scores may follow the text.


class Nemo(_Beams):
    """NeMo's beams: lines of a text, a tab and a score, the same number for each utterance."""

    def matches(self, source: Source) -> bool:
        rows = [re.fullmatch(r"([^\t]*\t)?-?\d[\d.e+-]*", line) for line in source.sample]
        return "\t" in source.head and all(rows)

    def read(self, source: Source) -> Iterator[CandidateList]:
        cells = ((where, *line.rstrip().rpartition("\t")) for where, line in source.lines())
        lines = [(where, text, number(score, where)) for where, text, _, score in cells]
        size = self._size or _beam_size([score for _, _, score in lines], source.name)
        return grouped(_rows(lines, size, source.name))


def _beam_size(scores: list[float], name: str) -> int:
    """Infer the beam size. Scores fall within a beam, so they rise only at multiples of it."""
    rises = [n for n in range(1, len(scores)) if scores[n] > scores[n - 1]]
    if (size := math.gcd(len(scores), *rises)) < 2:
        raise RescorerError(
            f"{name}: the scores do not show where the beams end. Give --format nemo:beam_size=N."
        )
    log.warning("%s is taken for beams of %d. If not, give --format nemo:beam_size=N.", name, size)
    return size


def _rows(lines: Iterable[_Line], size: int, name: str) -> Iterator[Row]:
    """Give every `size` lines of the file `name` one id."""
    count, previous = 0, math.inf
    for where, text, score in lines:
        if count % size and score > previous:
            raise RescorerError(f"{where}: the score rises inside a beam of {size}. {_REMEDY}")
        yield Row(count // size, where, {"text": text.strip(), "scores": {"first_pass": score}})
        count, previous = count + 1, score
    if count % size:
        raise RescorerError(f"{name}: {count:,} lines are not whole beams of {size}. {_REMEDY}")
