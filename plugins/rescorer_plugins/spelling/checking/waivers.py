"""Drops the findings that a document's comments, or another checker's settings, pass over.

The comments of codespell and cspell count too, and so do those that the manual of typos suggests.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.findings import Finding, unfixable
from rescorer_plugins.spelling.checking.other_checkers import cspell
from rescorer_plugins.spelling.checking.other_checkers.borrowed import Borrowed, Regex, Unmatchable
from rescorer_plugins.spelling.checking.other_checkers.matching import (
    Span,
    Spans,
    unmatched,
    words_around,
)
from rescorer_plugins.spelling.checking.positions import Positions
from rescorer_plugins.spelling.correction.domains import normal_form
from rescorer_plugins.spelling.markup.code_fences import fenced_code

_WAIVER = re.compile(
    r"\b(?:(?P<program>rescorer|codespell|c?spell(?:-?checker)?)::?[ \t]*|local(?=words:))"
    r"(?P<verb>[a-z]+(?:[-_][a-z]+)*)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"`[^\w`\n]{0,9}([\w-]+:[\w \t:,'’-]++)(?=[^\w`\n]{0,9}`)")
_SCOPES = {
    "line": "ignore disable-line ignore-line",
    "next line": "ignore-next-line disable-next-line disable-next",
    "start": "ignore-start ignore-begin disable off",
    "end": "ignore-end enable on",
    "words": "word words ignoreword ignorewords ignore-word ignore-words",
    "ignored": "ignoreregexp",
    "included": "includeregexp",
}
_SCOPE_OF = {verb: scope for scope, verbs in _SCOPES.items() for verb in verbs.split()}
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_LISTED = re.compile(r"[ \t]+\w[\w'’, \t-]*")


class _Waiver(NamedTuple):
    start: int
    end: int
    program: str
    scope: str | None
    argument: str
    """The rest of its line, if that holds words or a pattern."""


def unwaived(
    document: str,
    findings: list[Finding],
    borrowed: Sequence[Borrowed] = (),
    path: str | None = None,
) -> list[Finding]:
    """Drop the findings that are waived. One that may have been is kept, but is never fixed.

    `path` is the absolute path of the document's file, if it has one.
    """
    if not findings:
        return findings
    waivers = [*_waivers_in(document)] if has_waiver(document) else []
    sections = [each for each in borrowed if each.covers(path or "")]
    meant = [*_as_meant(document, waivers)] if waivers else []
    # To the other checkers, a comment counts even where it is only quoted.
    literal = [each for each in waivers if each.program != "rescorer"]
    findings = fixable = _uncommented(document, findings, meant)
    try:
        findings = unmatched(document, findings, [*sections, _patterns(meant)])
        fixable = _uncommented(document, findings, literal)
        fixable = unmatched(document, fixable, [_patterns(literal)])
    except Unmatchable as error:
        log.warning("%s Nothing is fixed where it applies.", error)
        fixable = []
    is_doubtful = any(each.may_skip(path or "") for each in sections)
    sure = set() if is_doubtful else {finding.start for finding in fixable}
    return [each if each.start in sure else unfixable(each) for each in findings]


def has_waiver(text: str) -> bool:
    lowered = text.lower()  # Looking for these words first is many times as quick as the pattern.
    may_have = "rescorer:" in lowered or "spell" in lowered or "localwords:" in lowered
    return may_have and bool(_WAIVER.search(text))


def _waivers_in(document: str) -> Iterator[_Waiver]:
    matches = [*_WAIVER.finditer(document)]
    limits = [*(each.start() for each in matches), len(document)][1:]
    for found, limit in zip(matches, limits, strict=True):
        program, verb = (found["program"] or "cspell").lower(), found["verb"].lower()
        rest = _REST_OF_LINE.match(document, found.end(), limit)
        scope, argument = _SCOPE_OF.get(verb.replace("_", "")), rest[0] if rest else ""
        if program == "codespell":
            argument = listed[0] if (listed := _LISTED.match(argument)) else ""
        elif program == "rescorer":
            scope, argument = scope if verb.startswith("ignore") else None, ""
        elif verb in ("on", "off") and "checker" not in program:
            scope = None
        elif verb == "ignore" and _WORD.search(argument):
            scope = "words"
        elif scope not in ("words", "ignored", "included"):
            argument = ""
        yield _Waiver(*found.span(), program, scope, argument)


def _as_meant(document: str, waivers: list[_Waiver]) -> Iterator[_Waiver]:
    """Disable the waivers that are quoted as code, and end a block with its code fence."""
    quoted = {found.start(1) for found in _QUOTED.finditer(document)}
    fences = ((start, end) for start, end in fenced_code(document) if end)
    fence: Span | None = (0, 0)
    for waiver in waivers:
        while fence and fence[1] <= waiver.start:
            fence = next(fences, None)
        if waiver.start in quoted:
            waiver = waiver._replace(scope=None)
        elif fence and fence[0] <= waiver.start and waiver.scope in ("start", "end"):
            waiver = waiver._replace(program=f"{waiver.program} {fence}")
            yield _Waiver(fence[1], fence[1], waiver.program, "end", "")
        yield waiver


def _uncommented(document: str, findings: list[Finding], waivers: list[_Waiver]) -> list[Finding]:
    """Drop the findings in the lines, blocks and lists of words that the waivers name."""
    if not waivers:
        return findings
    positions = Positions(document)
    anywhere, on_line = set[str](), defaultdict[int, set[str]](set)
    spans, opened, whole_lines = [], dict[str, int](), set[int]()
    for waiver in sorted(waivers, key=lambda each: each.start):
        words = {*_WORD.findall(normal_form(waiver.argument))}
        # The words of a waiver itself are in no dictionary, and must not be reported.
        end = waiver.end + len(waiver.argument) if waiver.scope else waiver.start + 1
        spans.append((waiver.start, end))
        if waiver.scope == "words":
            anywhere |= words
        elif waiver.scope == "start":
            opened.setdefault(waiver.program, waiver.start)
        elif waiver.scope == "end":
            spans.append((opened.pop(waiver.program, waiver.start), waiver.start))
        for line in _lines_of(waiver, positions):
            on_line[line] |= words
            whole_lines |= set() if words else {line}
    blocks = Spans([*spans, *((start, len(document)) for start in opened.values())])

    def is_waived(finding: Finding) -> bool:
        names = {*map(normal_form, words_around(finding, document))}
        lines = {positions.position(offset)[0] for offset in (finding.start, finding.end)}
        is_listed = names & anywhere or any(names & on_line[line] for line in lines)
        return bool(is_listed or lines & whole_lines) or blocks.overlaps(finding)

    return [finding for finding in findings if not is_waived(finding)]


def _lines_of(waiver: _Waiver, positions: Positions) -> list[int]:
    line = positions.position(waiver.start)[0]
    if waiver.scope != "next line":
        return [line] if waiver.scope == "line" else []
    if waiver.program in ("rescorer", "codespell"):
        return [line, line + 1] if waiver.argument else [line + 1]
    # cspell passes over the comment's own line too, and steps over one empty line.
    is_empty = positions.offset(line + 1, 0) == positions.offset(line + 1, 1)
    return [line, line + 1 + is_empty]


def _patterns(waivers: list[_Waiver]) -> Borrowed:
    def given(scope: str) -> tuple[Regex, ...]:
        return tuple(r for w in waivers if w.scope == scope for r in cspell.in_comment(w.argument))

    return Borrowed(ignored=given("ignored"), included=given("included"))
