"""Checks many files. A file that fails does not stop the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.streams import name_of
from rescorer.plugins.contracts import Markup
from rescorer.runtime.progress import progress
from rescorer_plugins.spelling.checking.checker import Checker, checker_for
from rescorer_plugins.spelling.checking.documents import Document, PassedOver, read_document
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
    edited: int = 0
    """The number of fixes that the user has picked."""


Read = Document | PassedOver | RescorerError
Result = CheckedFile | PassedOver | RescorerError
Narrowing = Callable[[Document, list[Finding]], list[Finding]]
"""Keeps the findings that the user wants, such as those that a baseline does not have."""


class Job(NamedTuple):
    files: Sequence[FoundFile]
    markup: Markup | None = None
    narrowings: Sequence[Narrowing] = ()


class Batch(NamedTuple):
    """Some files of one project that have the same settings."""

    checker: Checker
    project: Project | None
    names: Set[str]
    """For files that have no project, the names in the code of all that are checked together."""
    files: list[Read]
    narrowings: Sequence[Narrowing]


def check_files(job: Job) -> Iterator[Result]:
    """Yield the result for each text file, or its error. An error in the settings is raised."""
    for batch in batches(job):
        yield from checked(batch)


def batches(job: Job) -> Iterator[Batch]:
    """Read the files' projects, and then the files, a batch at a time."""
    files, markup, narrowings = job
    roots = dict.fromkeys(file.settings.project for file in files if file.real_path)
    projects = {root: Project(root) for root in roots if root}
    names = _names_in([f for f in files if f.real_path and not f.settings.project], markup)
    with progress("Checking", len(files)) as advance:
        for (settings, is_file), alike in groupby(files, lambda f: (f.settings, bool(f.real_path))):
            project = projects[settings.project] if is_file and settings.project else None
            for batch in _read_in_batches(alike, markup):
                more_names = set() if project else names
                yield Batch(checker_for(settings), project, more_names, batch, narrowings)
                advance(len(batch))


def _names_in(files: Sequence[FoundFile], markup: Markup | None) -> set[str]:
    names = set[str]()
    for file in files if len(files) > 1 else ():
        with suppress(Exception):  # Checking the file will give its error.
            if Path(file.path).is_file() and isinstance(read := _read(file, markup), Document):
                names.update(names_of(read.text, read.markup))
    return names


def _read(file: FoundFile, markup: Markup | None) -> Read:
    path, real_path, settings, is_named = file
    is_wanted = is_named or settings.include is not None
    try:
        return read_document(path, real_path, settings.encoding, markup, is_named, is_wanted)
    except RescorerError as error:
        return error


def _read_in_batches(files: Iterable[FoundFile], markup: Markup | None) -> Iterator[list[Read]]:
    batch, length = list[Read](), 0
    for file in files:
        batch.append(read := _read(file, markup))
        length += len(read.text) if isinstance(read, Document) else 0
        if length > _BATCH_LENGTH:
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
        if not isinstance(each, Document):
            yield each
            continue
        findings, checked_share = next(reviews)
        for narrowed in batch.narrowings:
            findings = narrowed(each, findings)
        yield CheckedFile(each, findings, checked_share)
