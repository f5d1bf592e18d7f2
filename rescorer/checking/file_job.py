"""Checks many files, and perhaps fixes them. A file that fails does not stop the others."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rescorer.checking.checker import Checker, checker_for
from rescorer.checking.documents import Document, fix, read_document
from rescorer.checking.findings import Finding
from rescorer.checking.settings import CheckSettings
from rescorer.errors import RescorerError
from rescorer.io.rewriting import LeftAlone, can_replace
from rescorer.io.streams import name_of
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress


class CheckedFile(NamedTuple):
    document: Document
    findings: list[Finding]
    fixed: tuple[Document, list[Finding]] | None = None
    """If the file was fixed, the document as it was before, and the findings that were acted on."""


def check_files(
    files: Sequence[tuple[str, CheckSettings]], fixing: bool, markdown: bool
) -> Iterator[CheckedFile | RescorerError]:
    """Yield the result for each text file, or its error. An error in the settings is raised."""
    with progress("Checking", len(files)) as advance:
        for path, settings in files:
            checker = checker_for(settings)
            checker.prepare()
            try:
                if document := read_document(path, settings.encoding, markdown):
                    yield _check(checker, document, fixing)
                else:
                    log.warning(
                        "%s is skipped as binary. If it is UTF-16 text, give --encoding utf-16.",
                        name_of(path),
                    )
            except RescorerError as error:
                yield error
            advance(1)


def _check(checker: Checker, document: Document, fixing: bool) -> CheckedFile:
    findings = checker.check(document.text, markdown=document.markdown)
    confident = [
        finding
        for finding in findings
        if fixing and finding.level == "confident"
        if can_replace(finding.original, finding.replacements[0], document.path, document.codec)
    ]
    if not confident:
        return CheckedFile(document, findings)
    try:
        new = fix(document, confident)
    except LeftAlone as reason:
        log.warning("%s", reason)
        return CheckedFile(document, findings)
    return CheckedFile(new, checker.check(new.text, markdown=new.markdown), (document, confident))
