import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, quote
from rescorer_plugins.formats.rows import beams, number

NEGATIVE_SCORE = re.compile(r"(-[\d.]|0\.0)[\d.e+-]*\s*\|\|\|")
"""Matches the start of a scored line. A line of Moses has an id there, which is never negative
and has no point."""


class CTranslate2(Format):
    """CTranslate2's lines of `score ||| text`, the same number for each sentence."""

    application = "translation"
    numbered = True
    priority = 1

    def __init__(self, beam_size: Annotated[int, Meta(ge=1)] | None = None) -> None:
        self._size = beam_size

    def matches(self, source: Source) -> bool:
        return any(map(NEGATIVE_SCORE.match, source.sample))

    def read(self, source: Source) -> Iterator[CandidateList]:
        if self._size is None:
            raise RescorerError(
                f"{source.name}: CTranslate2's lines do not show where a list ends. Give "
                "--format ctranslate2:beam_size=N, where N is the run's num_hypotheses."
            )
        return beams((_scored(*line) for line in source.lines()), self._size, source.name)


def _scored(where: str, line: str) -> tuple[str, str, float]:
    score, *fields = line.split("|||")
    if not fields:
        raise RescorerError(f"{where}: {quote(line)} is not `score ||| text`. Remove the line.")
    return where, fields[0], number(score.strip(), where)  # The tokens' scores may follow the text.
