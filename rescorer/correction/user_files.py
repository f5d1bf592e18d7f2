"""Users' files for correction: sets of confused words, and pairs to tune on."""

import re
from typing import Any

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer.io.streams import FilePath, paths_among

_HEADER = re.compile(
    r"(source|src|input|original|wrong|typed|typo|misspell(ing|ed)|error|incorrect|before|pinyin)\t"
    r"(target|tgt|output|reference|right|meant|correct(ion|ed)?|gold|after|characters|hanzi)"
)
_QUOTED = re.compile(r'^"((?:[^"]|"")*+)"$')  # A cell in quotes, as a spreadsheet saves it.


def read_confusions(path: FilePath, encoding: str) -> list[list[str]]:
    """Read sets of words that get mixed up, one set a line. A # starts a comment."""
    sets = []
    for where, line in Source(path, encoding=encoding).lines():
        cells = re.split(r"[\t,;/|，、；]", line.partition("#")[0].replace('"', "").strip())
        words = [word for cell in cells for word in cell.split()]
        if len(cells) > 1 and any(len(cell.split()) > 1 for cell in cells):
            raise RescorerError(f"{where}: {quote(line)} has a phrase. Give single words.")
        if len(words) == 1:
            raise RescorerError(
                f"{where}: {quote(line)} is one word. Put those that get confused on one line."
            )
        sets += [words] * bool(words)
    return sets


def read_pairs(path: FilePath, encoding: str) -> list[tuple[str, str]]:
    """Read lines of a typed text, a tab and the meant text, skipping a header if there is one."""
    pairs, source = list[tuple[str, str]](), Source(path, encoding=encoding)
    for where, line in source.lines():
        cells = [" ".join(cell.split()) for cell in line.rstrip().split("\t")]
        cells = [_QUOTED.sub(lambda found: found[1].replace('""', '"'), cell) for cell in cells]
        if len(cells) != 2 or not cells[0]:
            raise RescorerError(
                f"{where}: {quote(line)} is no pair. Give typed text, a tab, and meant text."
            )
        if pairs or not _HEADER.fullmatch("\t".join(cells).lower()):
            pairs.append((cells[0], cells[1]))
    if not pairs:
        raise RescorerError(
            f"{source.name}: no pairs. Give lines of typed text, a tab, and meant text."
        )
    return pairs


def pairs_from(given: Any, encoding: str) -> list[tuple[str, str]]:
    """Read the pairs of a file or of several, or check the pairs that a Python caller gives."""
    if paths := paths_among(given):
        return [pair for path in paths for pair in read_pairs(path, encoding)]
    pairs = []
    for number, pair in enumerate(given, 1):
        is_pair = isinstance(pair, list | tuple) and len(pair) == 2
        if not (is_pair and all(isinstance(text, str) for text in pair) and pair[0].strip()):
            raise RescorerError(
                f"Pair {number} is {quote(str(pair))}. Give (typed text, meant text)."
            )
        pairs.append((" ".join(pair[0].split()), " ".join(pair[1].split())))
    if not pairs:
        raise RescorerError("There are no pairs. Give some, as (typed text, meant text).")
    return pairs
