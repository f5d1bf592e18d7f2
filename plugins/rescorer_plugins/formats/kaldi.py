import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, BinaryIO

from msgspec import Meta

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, Transcript, Transcripts, log, quote
from rescorer_plugins.formats.rows import Row, grouped, id_of, number, one_line

_KEY = re.compile(r"(\S+)-([1-9]\d{0,8})(?!\S)")
_COSTS = {"ac": "ac_cost", "lm": "lm_cost"}


class Kaldi(Format):
    """Kaldi's N-best text, beside its ac_cost and lm_cost. It writes ids and best texts."""

    def __init__(self, acoustic_scale: Annotated[float, Meta(gt=0, le=1e6)] = 0.1) -> None:
        self._scales = {"ac": acoustic_scale, "lm": 1.0}

    def matches(self, source: Source) -> bool:
        folder = source.path.parent if source.is_text else source.path
        has_costs = any(_find(folder, name) for name in _COSTS.values())
        if not source.is_text:
            return has_costs and bool(_find(folder, "text"))
        # Without costs, several such files are more likely to be the outputs of several systems.
        self.priority = 0 if has_costs else -2
        keys = [match for line in source.sample if (match := _KEY.match(line))]
        first_list = [key[2] for key in keys if key[1] == keys[0][1]]
        return 2 * len(keys) > len(source.sample) and "1" in first_list

    def read(self, source: Source) -> Iterator[CandidateList]:
        folder = source.path.parent if source.is_text else source.path
        if source.path.suffix == ".int":
            raise RescorerError(
                f"{source.name}: these are word ids. Turn them into words with "
                "`int2sym.pl -f 2- words.txt`, and give that file."
            )
        if not source.is_text or source.path.name in _COSTS.values():
            source = source.other(_find(folder, "text") or folder / "text")
        paths = {
            name: _find(folder, file) for name, file in _COSTS.items() if source.path.is_file()
        }
        costs = {n: Transcripts(source.other(p), kaldi=True) for n, p in paths.items() if p}
        if absent := [file for name, file in _COSTS.items() if name not in costs]:
            log.warning("%s has no %s beside it to use.", source.name, " or ".join(absent))
        yield from grouped(self._row(line, costs) for line in Transcripts(source, kaldi=True))
        for cost in (cost for file in costs.values() for cost in file):
            raise RescorerError(
                f"{cost.where}: the id {quote(cost.id)} is not in {source.name}. "
                "Give the files of one run of nbest-to-linear."
            )

    def _row(self, line: Transcript, costs: dict[str, Transcripts]) -> Row:
        if not (key := _KEY.fullmatch(line.id)):
            raise RescorerError(
                f"{line.where}: the id {quote(line.id)} has no rank. Write it like utt-1."
            )
        scores = {}
        for name, file in costs.items():
            if not (cost := file.pop(line.id)):
                raise RescorerError(
                    f"{line.where}: the id {quote(line.id)} is not in {file.name}. "
                    "Give the files of one run of nbest-to-linear."
                )
            scores[name] = -number(cost.text, cost.where, "the cost")
        total = sum(self._scales[name] * score for name, score in scores.items())
        scores = {"first_pass": total if scores else 1 - int(key[2]), **scores}
        return Row(key[1], line.where, {"text": line.text, "scores": scores}, int(key[2]))

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        for place, item in enumerate(lists):
            stream.write(f"{id_of(item, place)} {one_line(item.candidates[0].text)}\n".encode())


def _find(folder: Path, name: str) -> Path | None:
    return next((p for p in (folder / name, folder / f"{name}.gz") if p.is_file()), None)
