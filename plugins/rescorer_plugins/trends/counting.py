"""Counts the matches of patterns in all the files of a corpus."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, is_compressed, is_standard, uncompressed
from rescorer.plugins.contracts import Tokenizer
from rescorer.runtime.overwriting import unguarded
from rescorer.runtime.progress import progress
from rescorer_plugins.trends import google
from rescorer_plugins.trends.documents import read_documents
from rescorer_plugins.trends.patterns import Pattern, spaced_text
from rescorer_plugins.trends.tally import PhraseTally


def count(
    patterns: Sequence[Pattern],
    corpus: Sequence[FilePath],
    tokenizer: Tokenizer,
    match_case: bool,
    encoding: str,
) -> PhraseTally:
    files = {file.resolve(): (file, root) for root in map(Path, corpus) for file in _files(root)}
    tally = PhraseTally(patterns, _are_exports([file for file, _ in files.values()], encoding))
    with progress("Counting", len(files)) as advance:
        for file, root in files.values():
            if tally.is_of_exports:
                google.count_export(file, encoding, match_case, tally)
            else:
                for name, year, pieces in read_documents(file, _folders(file, root), encoding):
                    if year is None:
                        tally.undated.append(name)
                    for piece in pieces:
                        tally.add(spaced_text(piece, tokenizer, match_case), year)
            advance(1)
    return tally


def _are_exports(files: Sequence[Path], encoding: str) -> bool:
    """Say whether the files are Google's. Refuse mixed kinds, and a file that comes twice."""
    every, kinds = {*files}, {google.kind_of(file, encoding): file for file in files}
    for file in files:
        if is_compressed(file) and uncompressed(file) in every:
            raise RescorerError(f"{file} is there unpacked too, and would count twice. Remove one.")
    document = kinds.pop(None, None)
    if document and kinds:
        raise RescorerError(
            f"{kinds.popitem()[1]} is an export of Google Books, and {document} is not. "
            "Name the files of one kind only."
        )
    if {"2012", "2020"} <= kinds.keys():
        raise RescorerError(
            f"{kinds['2012']} is from the export of 2012, and {kinds['2020']} from that of 2020. "
            "They count the same books, so name the files of one only."
        )
    return bool(kinds)


def _folders(file: Path, root: Path) -> list[str]:
    """Name the file's own folder, and those around it as far as the one that the user named."""
    depth = max(len(file.relative_to(root).parts), 1)
    return [folder.name for folder in file.absolute().parents[:depth]]


def _files(path: Path) -> Iterator[Path]:
    """Yield a file, or those in a folder and its folders that are not hidden."""
    if is_standard(path) or (path.exists() and not (path.is_dir() or path.is_file())):
        raise RescorerError(f"{path}: a corpus cannot come from a pipe. Name a file or a folder.")
    if not path.is_dir():
        yield path
        return

    def refuse(error: OSError) -> None:
        raise RescorerError(f"{error.filename}: {error.strerror}. Check the folder's permissions.")

    visited = set()  # Links to folders are followed, and may lead in a circle.
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        visited.add(Path(folder).resolve())
        new = (name for name in folders if Path(folder, name).resolve() not in visited)
        folders[:] = sorted(name for name in new if not name.startswith("."))
        shown = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from filterfalse(_is_chart, shown)


def _is_chart(path: Path) -> bool:
    """Say whether this is a page that `trends` wrote. It is skipped, and may be overwritten."""
    if path.suffix.lower() not in (".html", ".htm"):
        return False
    with suppress(OSError), unguarded(), path.open("rb") as file:
        return b'name="generator" content="rescorer trends"' in file.read(200)
    return False
