"""Checks many files, and perhaps fixes them. A file that fails does not stop the others."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from rescorer.checking.checker import Checker, Review, checker_for
from rescorer.checking.documents import Document, fix, read_document
from rescorer.checking.findings import Finding
from rescorer.checking.project import Project
from rescorer.checking.prose import MarkupError
from rescorer.checking.walking import FoundFile
from rescorer.errors import RescorerError
from rescorer.io.rewriting import LeftAlone, can_replace
from rescorer.io.streams import name_of
from rescorer.plugins.contracts import Markup
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

_BATCH_LENGTH = 1 << 20  # Small files share a search, up to this many characters.


class CheckedFile(NamedTuple):
    document: Document
    findings: list[Finding]
    checked_share: float
    fixed: tuple[Document, list[Finding]] | None = None
    """If the file was fixed, the document as it was before, and the findings that were acted on."""


Result = CheckedFile | RescorerError


def check_files(
    files: Sequence[FoundFile], fixing: bool, markup: Markup | None
) -> Iterator[Result]:
    """Yield the result for each text file, or its error. An error in the settings is raised."""
    with ExitStack() as stack:

        @cache
        def project_at(root: Path | None) -> Project | None:
            return stack.enter_context(closing(Project(root))) if root else None

        for root in dict.fromkeys(file.settings.project for file in files if file.real_path):
            project_at(root)
        advance = stack.enter_context(progress("Checking", len(files)))
        for (settings, is_file), alike in groupby(files, lambda f: (f.settings, bool(f.real_path))):
            checker, project = (
                checker_for(settings),
                project_at(settings.project if is_file else None),
            )
            for batch in _batches(alike, markup):
                yield from (each for each in batch if isinstance(each, RescorerError))
                documents = [each for each in batch if isinstance(each, Document)]
                results = _checked(checker, project, documents)
                yield from _fixed(checker, project, results) if fixing else results
                advance(len(batch))


def _batches(
    files: Iterable[FoundFile], markup: Markup | None
) -> Iterator[list[Document | RescorerError | None]]:
    """Read the files, a batch at a time. A binary file gives None."""
    batch, length = list[Document | RescorerError | None](), 0
    for path, real_path, settings in files:
        try:
            batch.append(document := read_document(path, real_path, settings.encoding, markup))
        except RescorerError as error:
            batch.append(error)
            continue
        if not document:
            log.warning(
                "%s is skipped as binary. If it is UTF-16 text, give --encoding utf-16.",
                name_of(path),
            )
        elif (length := length + len(document.text)) > _BATCH_LENGTH:
            yield batch
            batch, length = [], 0
    yield batch


def _checked(checker: Checker, project: Project | None, documents: list[Document]) -> list[Result]:
    """Check documents together. If one cannot be parsed, find it by halving."""
    try:
        reviews: list[Review] = checker.review(documents, project)
    except MarkupError as error:
        if (half := len(documents) // 2) == 0:
            return [RescorerError(f"{name_of(documents[0].path)}: {error}")]
        halves = documents[:half], documents[half:]
        return [result for each in halves for result in _checked(checker, project, each)]
    return [CheckedFile(each, *review) for each, review in zip(documents, reviews, strict=True)]


def _fixed(checker: Checker, project: Project | None, results: list[Result]) -> Iterator[Result]:
    """Make the confident edits, and check the changed files again."""
    for result in results:
        if isinstance(result, RescorerError) or not (confident := _possible_fixes(result)):
            yield result
            continue
        try:
            new = fix(result.document, confident)
        except LeftAlone as reason:
            log.warning("%s", reason)
            yield result
        except RescorerError as error:
            yield error
        else:
            [review] = checker.review([new], project)
            yield CheckedFile(new, *review, (result.document, confident))


def _possible_fixes(checked: CheckedFile) -> list[Finding]:
    path, codec = checked.document.path, checked.document.codec
    return [
        finding
        for finding in checked.findings
        if finding.level == "confident"
        if can_replace(finding.original, finding.replacements[0], path, codec)
    ]
