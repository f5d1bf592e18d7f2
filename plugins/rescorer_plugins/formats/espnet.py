import re
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

from rescorer.plugin_api import CandidateList, Format, Source
from rescorer.transcripts.by_id import TextsById
from rescorer_plugins.formats.rows import Row, grouped, number, unmatched

_REMEDY = "Let the decoding finish"
_TENSOR = re.compile(r"tensor\(([^,)]*).*\)")  # A device may follow the number.


class Espnet(Format):
    """An ESPnet2 decoding folder, with output.J/Kbest_recog inside it."""

    def matches(self, source: Source) -> bool:
        return bool(_folders(source))

    def read(self, source: Source) -> Iterator[CandidateList]:
        jobs = groupby(_folders(source), lambda folder: folder.parent)
        return grouped(row for _, folders in jobs for row in _rows(source, list(folders)))


def _folders(source: Source) -> list[Path]:
    """Return the Kbest_recog folders in numerical order, so that 10best comes after 9best."""
    places = ("", "output.*/", "logdir/output.*/") if source.path.is_dir() else ()
    found = (list(source.path.glob(f"{place}[0-9]*best_recog")) for place in places)
    folders = next(filter(None, found), [])
    return sorted(folders, key=lambda path: [*map(int, re.findall(r"\d+", str(path)))])


def _rows(source: Source, folders: list[Path]) -> Iterator[Row]:
    texts, scores = (
        [TextsById(source.other(folder / name), kaldi=True) for folder in folders]
        for name in ("text", "score")
    )
    for best in texts[0]:
        # A beam may end with fewer hypotheses than were asked for.
        lines = [best, *(file.pop(best.id) for file in texts[1:])]
        for line, file in zip(lines, scores, strict=True):
            if line is None:
                continue
            if not (score := file.pop(line.id)):
                raise unmatched(line, file.name, _REMEDY)
            value = number(_TENSOR.sub(r"\1", score.text), score.where)
            yield Row(line.id, line.where, {"text": line.text, "scores": {"first_pass": value}})
    if unused := next(chain(*texts[1:]), None):
        raise unmatched(unused, texts[0].name, _REMEDY)
