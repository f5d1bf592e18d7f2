"""Formats that hold nothing but text."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source, log, quote
from rescorer.transcripts.by_id import TextsById
from rescorer_plugins.formats.rows import Row, grouped

_COST = re.compile(r"\S+-\d+\s+-?\d[\d.e+-]*")


class Blocks(Format):
    """A candidate a line, with a blank line between lists."""

    priority = -2

    def matches(self, source: Source) -> bool:
        lines = source.head.strip().split("\n")
        cells = [len(re.findall(r"[,;|](?! )", line)) for line in source.sample]
        delimited = any(n and 2 * cells.count(n) > len(cells) for n in {*cells})
        other = delimited or "\t" in source.head or '{"' in source.head
        return bool(cells) and not (all(map(str.strip, lines)) or other)

    def read(self, source: Source) -> Iterator[CandidateList]:
        runs = groupby(source.lines(blank=True), lambda pair: bool(pair[1].strip()))
        blocks = enumerate(run for filled, run in runs if filled)
        return grouped(
            Row(id, where, {"text": line.strip()}) for id, block in blocks for where, line in block
        )


class Systems(Format):
    """Several files, or a folder of them, each with one system's text for every input."""

    priority = -2

    def matches(self, source: Source) -> bool:
        return not source.is_text and len(_files(source)) > 1

    def read(self, source: Source) -> Iterator[CandidateList]:
        if len(paths := _files(source)) < 2:
            raise RescorerError(f"{source.name}: give two files or more, or a folder of them.")
        names, sources = _names(paths), [source.other(path) for path in paths]
        costs = [s for s in sources if s.sample and all(map(_COST.fullmatch, s.sample))]
        if 0 < len(costs) < len(sources):
            raise RescorerError(
                f"{costs[0].name}: these are costs, and not a system's texts. Give only the "
                "transcripts, with --format kaldi:ac_cost=FILE,lm_cost=FILE."
            )
        log.warning("Each of these is taken for one system's output: %s.", ", ".join(names))
        return grouped(_rows(names, [*map(TextsById, sources)]))


def _files(source: Source) -> list[Path]:
    if not source.path.is_dir():
        return source.paths
    return sorted(p for p in source.path.iterdir() if p.is_file() and not p.name.startswith("."))


def _names(paths: list[Path]) -> list[str]:
    """Name each system by what is left of its path without the parts that all the paths share.

    A system thus has one name in two runs, such as over dev.a.txt and over test.a.txt.
    """
    parts = [re.split(r"([./\\_-])", str(path)) for path in paths]
    while min(map(len, parts)) > 1 and len({each[0] for each in parts}) == 1:
        parts = [each[1:] for each in parts]
    while min(map(len, parts)) > 1 and len({each[-1] for each in parts}) == 1:
        parts = [each[:-1] for each in parts]
    return ["".join(each) for each in parts]


def _rows(names: list[str], files: list[TextsById]) -> Iterator[Row]:
    def unmatched(where: str, id: str, file: TextsById) -> RescorerError:
        what = f"the id {quote(id)}" if file.has_ids else "this line"
        return RescorerError(
            f"{where}: {file.name} lacks {what}. Give every system a line for each input."
        )

    for first in files[0]:
        lines = [first, *(file.pop(first.id) for file in files[1:])]
        if not any(line and line.text for line in lines) and None in lines:
            continue  # A blank line at the end.
        for name, file, line in zip(names, files, lines, strict=True):
            if line is None:
                raise unmatched(first.where, first.id, file)
            id = first.id if file.has_ids else int(first.id)
            yield Row(id, line.where, {"text": line.text, "system": name})
    if extra := next((line for file in files[1:] for line in file if line.text), None):
        raise unmatched(extra.where, extra.id, files[0])
