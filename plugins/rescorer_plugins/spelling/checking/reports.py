"""Findings as lines, GitHub annotations, JSON and SARIF."""

import os
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from rescorer.errors import log_line, printable
from rescorer.io.json_text import as_json
from rescorer.io.word_lists import is_one_word
from rescorer.version import __version__
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import DESCRIPTIONS, Finding, Level, fixed
from rescorer_plugins.spelling.checking.positions import Positions
from rescorer_plugins.spelling.correction.contracts import Correction
from rescorer_plugins.spelling.correction.reports import Section, diff

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_REMEDIES: dict[Level, str] = {
    "confident": "Run rescorer check --fix to make the edit.",
    "non-word": "Choose one of the suggestions, or correct the word by hand.",
    "likely": "Read the sentence, and choose the suggestion if it is what was meant.",
    "doubtful": "Read the sentence, and choose a suggestion if it is what was meant.",
}
_IF_CORRECT = "If the word is right, add it to the words in rescorer's settings."
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})

Checked = Iterable[tuple[Document, list[Finding]]]
Report = Callable[[Checked], Iterator[str]]


class Place(NamedTuple):
    """The location of a finding. Lines and columns count from 1, and `end_column` is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int


def _placed(checked: Checked, encoding: str = "utf-32") -> Iterator[tuple[Place, Finding]]:
    """Yield each finding with its place, whose columns count code units of `encoding`."""
    for document, findings in filter(itemgetter(1), checked):
        mark = document.text.startswith("\ufeff")  # Editors give a byte order mark no column.
        positions = Positions(document.text[mark:], encoding)
        for finding in findings:
            span = (positions.position(offset - mark) for offset in (finding.start, finding.end))
            yield Place(document.path, *(n + 1 for end in span for n in end)), finding


def _lines(checked: Checked) -> Iterator[str]:
    for place, finding in _placed(checked):
        yield log_line(f"{place.file}:{place.line}:{place.column}: {finding.message}") + "\n"


def _github(checked: Checked) -> Iterator[str]:
    for place, finding in _placed(checked):
        command = (
            f"::{'notice' if finding.level == 'doubtful' else 'warning'} "
            f"file={_from_here(place.file).as_posix().translate(_PROPERTY_ESCAPES)},"
            f"line={place.line},endLine={place.end_line},col={place.column},"
            f"endColumn={place.end_column},title=rescorer"
            f"::{finding.message.translate(_MESSAGE_ESCAPES)}"
        )
        yield printable(command) + "\n"


def diffs(checked: Checked) -> Iterator[str]:
    """Yield a unified diff of the confident edits of each document."""
    for document, findings in checked:
        if (text := fixed(document.text, findings)) != document.text:
            name = _from_here(document.path).as_posix()
            yield "".join(diff(name, [Section(document.text, Correction(text, [], []))]))


def unknown_words(checked: Checked) -> Iterator[str]:
    """Yield a word list of the non-words, without those that have a confident fix."""
    words = {f.original for _, findings in checked for f in findings if f.level == "non-word"}
    kept = (word for word in words if word.islower() or word.lower() not in words)
    yield "".join(f"{word}\n" for word in sorted(filter(is_one_word, kept), key=str.lower))


def _json(checked: Checked) -> Iterator[str]:
    found = [place._asdict() | msgspec.to_builtins(each) for place, each in _placed(checked)]
    yield as_json({"findings": found})


def _sarif(checked: Checked) -> Iterator[str]:
    rules = [*map(_sarif_rule, DESCRIPTIONS)]
    run = {
        "tool": {"driver": {"name": "rescorer", "version": __version__, "rules": rules}},
        "columnKind": "utf16CodeUnits",
        "results": [_sarif_result(*each) for each in _placed(checked, "utf-16")],
    }
    yield as_json({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _sarif_rule(level: Level) -> dict[str, Any]:
    """Describe a level of finding, with the three texts that GitHub requires of a rule."""
    return {
        "id": level,
        "shortDescription": {"text": DESCRIPTIONS[level]},
        "fullDescription": {"text": f"{DESCRIPTIONS[level]} {_REMEDIES[level]}"},
        "help": {"text": f"{_REMEDIES[level]} {_IF_CORRECT}"},
    }


def _sarif_result(place: Place, finding: Finding) -> dict[str, Any]:
    path = _from_here(place.file)
    file = {"uri": path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))}
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), place[1:], strict=True))
    edits = (
        {"deletedRegion": region, "insertedContent": {"text": t}} for t in finding.replacements
    )
    return {
        "ruleId": finding.level,
        "level": "note" if finding.level == "doubtful" else "warning",
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}],
        "fixes": [
            {"artifactChanges": [{"artifactLocation": file, "replacements": [edit]}]}
            for edit in edits
        ],
    }


def _from_here(name: str) -> Path:
    """Make a path relative to the working folder, if it lies inside that folder.

    Services match a path to their copy of the repository only if it is relative.
    """
    path = Path(name)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


REPORTS: dict[str, Report] = {
    "text": _lines,
    "json": _json,
    "sarif": _sarif,
    "github": _github,
}
