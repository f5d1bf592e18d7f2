import math
import re
from collections.abc import Iterator
from typing import Annotated

from msgspec import Meta

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, log
from rescorer_plugins.formats.rows import beams, number


class Nemo(Format):
    """NeMo's beams: lines of a text, a tab and a score, the same number for each utterance."""

    def __init__(self, beam_size: Annotated[int, Meta(ge=1)] | None = None) -> None:
        self._size = beam_size

    def matches(self, source: Source) -> bool:
        rows = [re.fullmatch(r"([^\t]*\t)?-?\d[\d.e+-]*", line) for line in source.sample]
        return "\t" in source.head and all(rows)

    def read(self, source: Source) -> Iterator[CandidateList]:
        cells = ((where, *line.rstrip().rpartition("\t")) for where, line in source.lines())
        lines = [(where, text, number(score, where)) for where, text, _, score in cells]
        size = self._size or _beam_size([score for _, _, score in lines], source.name)
        return beams(lines, size, source.name)


def _beam_size(scores: list[float], name: str) -> int:
    """Infer the beam size. Scores fall within a beam, so they rise only at multiples of it."""
    rises = [n for n in range(1, len(scores)) if scores[n] > scores[n - 1]]
    if (size := math.gcd(len(scores), *rises)) < 2:
        raise RescorerError(
            f"{name}: the scores do not show where the beams end. Give --format nemo:beam_size=N."
        )
    log.warning("%s is taken for beams of %d. If not, give --format nemo:beam_size=N.", name, size)
    return size
