"""Applies the other checkers' regular expressions to the findings of a document."""

import re
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from rescorer.errors import quote
from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.other_checkers.borrowed import (
    Borrowed,
    Regex,
    Unmatchable,
    text_of,
)
from rescorer_plugins.spelling.checking.positions import Positions

Span = tuple[int, int]
# A pattern that is quick in Rust, which never backtracks, may take for ever here.
_SECONDS = 2.0
_LONGEST_NAME = 200
_NAME_PART = re.compile(r"\w*")


class Spans:
    """A union of stretches of a text."""

    def __init__(self, spans: Iterable[Span]) -> None:
        kept = sorted((start, end) for start, end in spans if start < end)
        self._starts = [start for start, _ in kept]
        self._reach = [*accumulate((end for _, end in kept), max, initial=0)]

    def overlaps(self, finding: Finding) -> bool:
        return self._reach[bisect_left(self._starts, finding.end)] > finding.start


def words_around(finding: Finding, document: str) -> set[str]:
    """Return a finding's text, and the whole of the identifier that it is a part of."""
    before = document[max(finding.start - _LONGEST_NAME, 0) : finding.start][::-1]
    after = document[finding.end : finding.end + _LONGEST_NAME]
    head, tail = (_NAME_PART.findall(text)[0] for text in (before, after))
    return {finding.original, head[::-1] + finding.original + tail}


def unmatched(
    document: str, findings: list[Finding], sections: Sequence[Borrowed]
) -> list[Finding]:
    """Drop the findings that the sections pass over, or raise `Unmatchable`."""
    ignored = [pattern for each in sections for pattern in each.ignored]
    included = [pattern for each in sections for pattern in each.included]
    for_words = [pattern for each in sections for pattern in each.ignored_words]
    texts = (text_of(path) for each in sections for path in each.line_files)
    listed = {line.rstrip() for text in texts for line in text.split("\n")}
    if not (findings and (ignored or included or for_words or listed)):
        return findings
    matcher = _Matcher(document, findings)
    lines = (span for span in matcher.lines if document[slice(*span)].rstrip() in listed)
    unwanted, wanted = Spans([*lines, *matcher.spans(ignored)]), Spans(matcher.spans(included))
    is_ignored = cache(lambda name: any(matcher.search(each, name) for each in for_words))
    return [
        finding
        for finding in findings
        if not unwanted.overlaps(finding) and (wanted.overlaps(finding) or not included)
        if not any(map(is_ignored, words_around(finding, document)))
    ]


class _Matcher:
    def __init__(self, document: str, findings: list[Finding]) -> None:
        self._document, self._deadline = document, time.process_time() + _SECONDS
        positions = Positions(document)
        numbers = {positions.position(end)[0] for f in findings for end in (f.start, f.end)}
        self.lines = [(positions.offset(n, 0), positions.offset(n, len(document))) for n in numbers]
        """The spans of the lines that have findings."""
        self._with_lf = document.replace("\r\n", "\n")
        self._shortened = [m.start() - n for n, m in enumerate(re.finditer("\r\n", document))]
        """The offsets in `_with_lf` at which a carriage return was taken out."""

    def spans(self, patterns: list[Regex]) -> Iterator[Span]:
        for pattern in patterns:
            for at, end in self.lines if pattern.by_line else [(0, len(self._document))]:
                yield from (
                    (at + a, at + b) for a, b in self.search(pattern, self._document[at:end])
                )
            if self._shortened and not pattern.by_line:  # A pattern is most often written for LF.
                for a, b in self.search(pattern, self._with_lf):
                    yield a + bisect_left(self._shortened, a), b + bisect_left(self._shortened, b)

    def search(self, pattern: Regex, text: str) -> list[Span]:
        import regex

        try:
            if (left := self._deadline - time.process_time()) <= 0:
                raise TimeoutError("it takes too long")
            return [found.span() for found in regex.finditer(pattern.source, text, timeout=left)]
        except (regex.error, TimeoutError, RecursionError, ValueError) as error:
            raise Unmatchable(f"The pattern {quote(pattern.source)} fails: {error}.") from error
