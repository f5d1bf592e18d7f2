"""What a check reports."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from rescorer_plugins.spelling.splicing import spliced

Level = Literal["confident", "non-word", "likely", "doubtful"]
TextKind = Literal["document", "comment", "string", "identifier", "code", "file-name"]
"""`code` is that in documents, and all the text of a file of an unknown kind."""
DESCRIPTIONS: dict[Level, str] = {
    "confident": "A misspelling, with an edit that is confident enough to make.",
    "non-word": "A word that is in no dictionary, with no confident edit.",
    "likely": "A word that is probably the wrong one here, with no confident edit.",
    "doubtful": "A word that may be the wrong one here.",
}
_MOST_NAMED = 3


class Finding(Struct, frozen=True):
    """A report on `original`, which is the code points from `start` to `end` of the document."""

    start: int
    end: int
    original: str
    replacements: tuple[str, ...]
    """The possible replacements, best first. An unknown word may have none."""
    level: Level
    kind: str
    confidence: float
    """The confidence in the first replacement."""
    message: str
    found_in: TextKind = "document"


def message(original: str, replacements: Sequence[str], level: Level) -> str:
    word = " ".join(original.split())
    if replacements and not replacements[0]:
        return f'"{word}" comes again on the next line.'
    most = 1 if level == "confident" else _MOST_NAMED
    named = " or ".join(f'"{choice}"' for choice in replacements[:most])
    question = f" Did you mean {named}?" if named else ""
    return {
        "confident": f'"{word}" should be {named}.',
        "non-word": f'"{word}" is not a known word.{question}',
        "likely": f'"{word}" is probably {named}.',
        "doubtful": f'"{word}" may be {named}.',
    }[level]


def unfixable(finding: Finding) -> Finding:
    if finding.level != "confident":
        return finding
    text = message(finding.original, finding.replacements[:1], "likely")
    return replace(finding, level="likely", message=text)


def fixed(document: str, findings: Iterable[Finding]) -> str:
    """Return the document with its confident edits made."""
    edits = ((f.start, f.end, f.replacements[0]) for f in findings if f.level == "confident")
    return spliced(document, edits)


def without_overlaps(findings: Iterable[Finding]) -> list[Finding]:
    """Sort some findings, and of two that overlap keep the more confident."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda each: (each.start, each.end)):
        if not kept or kept[-1].end <= finding.start:
            kept.append(finding)
        elif finding.confidence > kept[-1].confidence:
            kept[-1] = finding
    return kept


def line_of(document: str, finding: Finding) -> str:
    """Return the line in which a finding starts, without its end."""
    end = document.find("\n", finding.start)
    line = document[document.rfind("\n", 0, finding.start) + 1 : end if end >= 0 else None]
    return line.removeprefix("\ufeff").removesuffix("\r")
