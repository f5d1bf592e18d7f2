"""The comments by which a document asks for some of it to be passed over.

Those of codespell and cspell count too, and so do the ones that the manual of typos suggests.
"""

import re
from bisect import bisect_right
from collections import defaultdict

from rescorer.checking.findings import Finding
from rescorer.checking.positions import Positions
from rescorer.correction.domains import normal_form
from rescorer.text.code_fences import without_code

_WAIVER = re.compile(
    r"(?P<program>rescorer|codespell|cspell|spell-?checker)::? ?(?P<verb>[a-z]+(?:-[a-z]+)*)"
    r"(?P<words>(?:[ \t,]+[\w'’][\w'’-]*)*)",
    re.IGNORECASE,
)
_QUOTED = re.compile(rf"`[^\w`\n]{{0,9}}{_WAIVER.pattern}(?=[^\w`\n]{{0,9}}`)", re.IGNORECASE)
_SCOPES = {
    "line": "ignore disable-line ignore-line",
    "next line": "ignore-next-line disable-next-line disable-next",
    "start": "ignore-start ignore-begin disable off",
    "end": "ignore-end enable on",
    "words": "word words ignoreword ignorewords",
}
_SCOPE_OF = {verb: scope for scope, verbs in _SCOPES.items() for verb in verbs.split()}
_EVERY_WORD = "*"


def unwaived(document: str, findings: list[Finding]) -> list[Finding]:
    """Drop the findings that comments waive. A waiver that is quoted as code has no effect."""
    if not (waivers := [*_WAIVER.finditer(document)] if findings else []):
        return findings
    position = Positions(document).position
    quoted = {found.end() for found in _QUOTED.finditer(document)}
    anywhere, on_line = set[str](), defaultdict[int, set[str]](set)
    bounds: list[int] = []  # The starts and ends of the waived blocks alternate.
    visible = without_code(document)
    for waiver in waivers:
        if waiver.end() in quoted or not visible.startswith(waiver[0], waiver.start()):
            continue
        scope, words = _meaning(waiver)
        if scope == "words":
            anywhere |= words
        elif scope in ("line", "next line"):
            on_line[position(waiver.start())[0] + (scope == "next line")] |= words or {_EVERY_WORD}
        elif scope == ("end" if len(bounds) % 2 else "start"):
            bounds.append(waiver.start())
    # The first word of a waiver is in no dictionary, and must not be reported.
    own = {waiver.start() for waiver in waivers}

    def is_waived(finding: Finding) -> bool:
        word, line = normal_form(finding.original), position(finding.start)[0]
        is_listed = word in anywhere or not on_line[line].isdisjoint((word, _EVERY_WORD))
        return is_listed or finding.start in own or bisect_right(bounds, finding.start) % 2 == 1

    return [finding for finding in findings if not is_waived(finding)]


def _meaning(waiver: re.Match[str]) -> tuple[str | None, set[str]]:
    """Return what a waiver applies to, and the words that it is limited to, if any."""
    program, verb = waiver["program"].lower(), waiver["verb"].lower()
    words = {*normal_form(waiver["words"]).replace(",", " ").split()}
    if program == "rescorer":
        return _SCOPE_OF.get(verb) if verb.startswith("ignore") else None, set()
    if verb == "ignore" and program != "codespell" and words:
        return "words", words
    return _SCOPE_OF.get(verb), words if program == "codespell" or "word" in verb else set()
