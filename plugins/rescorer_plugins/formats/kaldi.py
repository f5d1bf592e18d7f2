import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Source, log, quote
from rescorer.transcripts.by_id import IdentifiedText, TextsById
from rescorer_plugins.formats.rows import Row, grouped, number, unmatched
from rescorer_plugins.formats.winners import WinnersById

_KEY = re.compile(r"(\S+)-([1-9]\d{0,8})(?!\S)")
# Each file has its usual name, and the one that steps/rnnlmrescore.sh gives it.
_TEXTS = "text", "words_text"
_COSTS = {"ac": ("ac_cost", "acwt"), "lm": ("lm_cost", "lmwt.withlm")}
_COST_FILE = re.compile(r"(ac_cost|lm_cost|acwt|lmwt)(\..*)?")
_ID_FILE = re.compile(r"(.*\.int|words|ali)(\.gz)?")
_ONE_RUN = "Give the files of one run of nbest-to-linear"
_INTO_WORDS = "Turn word ids into words with `int2sym.pl -f 2- words.txt`, and give that file."


class Kaldi(WinnersById):
    """Kaldi's N-best text, beside its files of costs. It writes ids and best texts."""

    def __init__(
        self,
        acoustic_scale: Annotated[float, Meta(gt=0, le=1e6)] = 0.1,
        ac_cost: str | None = None,
        lm_cost: str | None = None,
    ) -> None:
        self._scales = {"ac": acoustic_scale, "lm": 1.0}
        self._named = {name: file for name, file in (("ac", ac_cost), ("lm", lm_cost)) if file}
        self._read: dict[Path, Path] = {}
        """Each file of transcripts that has been read, with the input that led to it."""

    def matches(self, source: Source) -> bool:
        folder = source.path.parent if source.is_text else _jobs(source.path)[0]
        has_costs = any(_find(folder, *files) for files in _COSTS.values())
        if not source.is_text:
            return has_costs
        # Without costs, several such files are more likely to be the outputs of several systems.
        self.priority = 0 if has_costs else -2
        keys = [match for line in source.sample if (match := _KEY.match(line))]
        first_list = [key[2] for key in keys if key[1] == keys[0][1]]
        return 2 * len(keys) > len(source.sample) and "1" in first_list

    def read(self, source: Source) -> Iterator[CandidateList]:
        for text in _transcripts(source):
            if self._read.setdefault(text.path, source.path) != source.path:
                raise RescorerError(
                    f"{source.name}: this would read {text.name} again. Name only its folder."
                )
            yield from self._read_job(text)

    def _costs(self, source: Source) -> dict[str, TextsById]:
        """Open the files of costs that lie beside some transcripts."""
        costs, folder = {}, source.path.parent
        for name, files in _COSTS.items():
            if named := self._named.get(name):
                if not (path := _find(folder, named)):
                    raise RescorerError(
                        f"{folder / named}: no such file. Name one in the transcripts' folder."
                    )
            elif not (path := _find(folder, *files) if source.path.is_file() else None):
                log.warning(
                    "%s has no %s beside it to use. Name another file with --format kaldi:%s=FILE.",
                    *(source.name, files[0], files[0]),
                )
                continue
            costs[name] = TextsById(source.other(path), kaldi=True)
        return costs

    def _read_job(self, source: Source) -> Iterator[CandidateList]:
        costs = self._costs(source)
        yield from grouped(self._row(line, costs) for line in TextsById(source, kaldi=True))
        if unused := next(chain(*costs.values()), None):
            raise unmatched(unused, source.name, _ONE_RUN)

    def _row(self, line: IdentifiedText, costs: dict[str, TextsById]) -> Row:
        if not (key := _KEY.fullmatch(line.id)):
            raise RescorerError(
                f"{line.where}: the id {quote(line.id)} has no rank. Write it like utt-1."
            )
        scores = {}
        for name, file in costs.items():
            if not (cost := file.pop(line.id)):
                raise unmatched(line, file.name, _ONE_RUN)
            scores[name] = -number(cost.text, cost.where, "the cost")
        total = sum(self._scales[name] * score for name, score in scores.items())
        scores = {"first_pass": total if scores else 1 - int(key[2]), **scores}
        return Row(key[1], line.where, {"text": line.text, "scores": scores}, int(key[2]))

    def line(self, id: str, text: str) -> str:
        return f"{id} {text}\n"


def _transcripts(source: Source) -> Iterator[Source]:
    """Yield the files of transcripts, given one of them, a file of costs, or their folder."""
    if source.is_text and not _COST_FILE.fullmatch(source.path.name):
        words = (word for line in source.sample for word in line.split()[1:])
        if _ID_FILE.fullmatch(source.path.name) and all(map(str.isdecimal, words)):
            raise RescorerError(f"{source.name}: these are ids, and not words. {_INTO_WORDS}")
        yield source
        return
    for folder in [source.path.parent] if source.is_text else _jobs(source.path):
        if not (path := _find(folder, *_TEXTS)):
            raise RescorerError(
                f"{folder}: no file is named {' or '.join(_TEXTS)}. Name the file of transcripts. "
                + _INTO_WORDS
            )
        yield source.other(path)


def _jobs(folder: Path) -> list[Path]:
    """Return the folders `archives.JOB` inside a folder in order, or the folder if it has none."""
    jobs = [path for path in folder.glob("archives.*") if path.suffix[1:].isdecimal()]
    return sorted(jobs, key=lambda path: int(path.suffix[1:])) or [folder]


def _find(folder: Path, *names: str) -> Path | None:
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz"))
    return next(filter(Path.is_file, paths), None)
