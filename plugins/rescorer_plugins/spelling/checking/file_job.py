"""Checks many files. A file that fails does not stop the others."""

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.streams import name_of
from rescorer.plugins.contracts import Markup
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer_plugins.spelling.checking.checker import Checker, checker_for
from rescorer_plugins.spelling.checking.documents import Document, read_document
from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.names import names_of
from rescorer_plugins.spelling.checking.project import Project
from rescorer_plugins.spelling.checking.prose import MarkupError
from rescorer_plugins.spelling.checking.walking import FoundFile

_BATCH_LENGTH = 1 << 20  # Small files share a search, up to this many characters.


class CheckedFile(NamedTuple):
    document: Document
    findings: list[Finding]
    checked_share: float
    fixed: tuple[Document, list[Finding]] | None = None
    """If the file was fixed, the document as it was before, and the findings that were acted on."""


Result = CheckedFile | RescorerError


class Batch(NamedTuple):
    """Some files of one project that have the same settings."""

    checker: Checker
    project: Project | None
    names: Set[str]
    """For files that have no project, the names in the code of all that are checked together."""
    files: list[Document | RescorerError]


def check_files(files: Sequence[FoundFile], markup: Markup | None) -> Iterator[Result]:
    """Yield the result for each text file, or its error. An error in the settings is raised."""
    for batch in batches(files, markup):
        yield from checked(batch)


def batches(files: Sequence[FoundFile], markup: Markup | None) -> Iterator[Batch]:
    """Read the files' projects, and then the files, a batch at a time."""
    roots = dict.fromkeys(file.settings.project for file in files if file.real_path)
    projects = {root: Project(root) for root in roots if root}
    names = _names_in([f for f in files if f.real_path and not f.settings.project], markup)
    with progress("Checking", len(files)) as advance:
        for (settings, is_file), alike in groupby(files, lambda f: (f.settings, bool(f.real_path))):
            project = projects[settings.project] if is_file and settings.project else None
            for batch in _read(alike, markup):
                yield Batch(checker_for(settings), project, set() if project else names, batch)
                advance(len(batch))


def _names_in(files: Sequence[FoundFile], markup: Markup | None) -> set[str]:
    names = set[str]()
    for path, real_path, settings in files if len(files) > 1 else ():
        with suppress(Exception):  # Checking the file will give its error.
            if Path(path).is_file() and (
                document := read_document(path, real_path, settings.encoding, markup)
            ):
                names.update(names_of(document.text, document.markup))
    return names


def _read(
    files: Iterable[FoundFile], markup: Markup | None
) -> Iterator[list[Document | RescorerError]]:
    batch, length = list[Document | RescorerError](), 0
    for path, real_path, settings in files:
        try:
            document = read_document(path, real_path, settings.encoding, markup)
        except RescorerError as error:
            batch.append(error)
            continue
        if not document:
            log.warning(
                "%s is skipped as binary. If it is UTF-16 text, give --encoding utf-16.",
                name_of(path),
            )
            continue
        batch.append(document)
        if (length := length + len(document.text)) > _BATCH_LENGTH:
            yield batch
            batch, length = [], 0
    yield batch


def checked(batch: Batch) -> Iterator[Result]:
    """Check the files together, and yield their results. Bisection finds one that fails."""
    documents = [each for each in batch.files if isinstance(each, Document)]
    try:
        reviews = iter(batch.checker.review(documents, batch.project, names=batch.names))
    except Exception as error:
        if not documents or (isinstance(error, RescorerError) and type(error) is not MarkupError):
            raise
        if half := len(batch.files) // 2:
            yield from checked(batch._replace(files=batch.files[:half]))
            yield from checked(batch._replace(files=batch.files[half:]))
        else:
            failure = f"its check failed ({error!r}). Add it to `exclude`."
            cause = error if isinstance(error, MarkupError) else failure
            yield RescorerError(f"{name_of(documents[0].path)}: {cause}")
        return
    for each in batch.files:
        yield CheckedFile(each, *next(reviews)) if isinstance(each, Document) else each
