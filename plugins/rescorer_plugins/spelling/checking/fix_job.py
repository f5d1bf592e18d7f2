"""Fixes many files, so that a second run finds nothing more to change.

One fix can make another confident, by changing its context or the project's counts of a word. So
all the files are checked and revised in rounds, in memory, and each is saved once at the end.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter

from msgspec.structs import replace

from rescorer.errors import RescorerError
from rescorer.io.rewriting import LeftAlone, can_replace, rewriting
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.file_job import (
    Batch,
    CheckedFile,
    Job,
    Result,
    batches,
    checked,
)
from rescorer_plugins.spelling.checking.findings import Finding, fixed
from rescorer_plugins.spelling.checking.vetting import confirmed

_MOST_ROUNDS = 10


class Draft:
    """A file with its fixes so far."""

    def __init__(self, first: CheckedFile) -> None:
        self._first, self.document = first, first.document
        self.latest: Result = first
        """The result of checking `document`."""
        self._fixes: list[Finding] = []
        """The edits that were made, in order, with their offsets in the original."""
        self._withdrawn: set[int] = set()

    def revise(self) -> bool:
        """Make the confident edits of the latest check, and say whether the text has changed.

        A fix that would itself be fixed was not sure after all, and is withdrawn.
        """
        fixes, added = self._fixes, []
        shifts = [0, *accumulate(len(fix.replacements[0]) - len(fix.original) for fix in fixes)]
        ends = [fix.end + shift for fix, shift in zip(fixes, shifts[1:], strict=True)]
        for finding in self._confident():
            earlier = bisect_right(ends, finding.start)
            start, end = finding.start - shifts[earlier], finding.end - shifts[earlier]
            if earlier < len(fixes) and fixes[earlier].start < end:
                self._withdrawn.add(fixes[earlier].start)
            else:
                added.append(replace(finding, start=start, end=end))
        kept = (fix for fix in fixes + added if fix.start not in self._withdrawn)
        self._fixes = sorted(kept, key=attrgetter("start"))
        if self._fixes != fixes:
            original = self._first.document
            self.document = original._replace(text=fixed(original.text, self._fixes), version=None)
        return self._fixes != fixes

    def _confident(self) -> Iterator[Finding]:
        path, codec = self.document.path, self.document.codec
        findings = self.latest.findings if isinstance(self.latest, CheckedFile) else []
        for finding in confirmed(self.document, findings):
            is_confident = finding.level == "confident"
            if is_confident and can_replace(finding.original, finding.replacements[0], path, codec):
                yield finding

    def planned(self) -> Result:
        """Return the first result, with the fixes as its confident findings."""
        others = [each for each in self._first.findings if each.level != "confident"]
        by_start = {each.start: each for each in others + self._fixes}
        return self._first._replace(findings=[by_start[start] for start in sorted(by_start)])

    def saved(self) -> Result:
        """Write the file, and return what is left to report."""
        if not (isinstance(self.latest, CheckedFile) and self._fixes):
            return self.latest
        original = self._first.document
        try:
            with rewriting(original.path, original.codec, original.version) as write:
                write(original.text, self.document.text)
        except LeftAlone as reason:
            log.warning("%s", reason)
            return self._first
        except RescorerError as error:
            return error
        return self.latest._replace(fixed=(original, self._fixes))


def fix_files(job: Job, saving: bool) -> Iterator[Result]:
    drafted = list[tuple[Batch, list[Draft]]]()
    for batch in batches(job):
        results = [*checked(batch)]
        yield from (each for each in results if not isinstance(each, CheckedFile))
        drafted.append((batch, [Draft(each) for each in results if isinstance(each, CheckedFile)]))
    for _ in range(_MOST_ROUNDS):
        if not sum(_revise(batch, drafts) for batch, drafts in drafted):
            break
        for batch, drafts in drafted:
            _check_again(batch, drafts)
    for _, drafts in drafted:
        yield from (draft.saved() if saving else draft.planned() for draft in drafts)


def _revise(batch: Batch, drafts: list[Draft]) -> int:
    """Revise some drafts, tell their project, and return the number that have changed."""
    changed = [draft for draft in drafts if draft.revise()]
    if batch.project:
        for draft in changed:
            batch.project.assume(draft.document)
    return len(changed)


def _check_again(batch: Batch, drafts: list[Draft]) -> None:
    results = checked(batch._replace(files=[draft.document for draft in drafts]))
    for draft, result in zip(drafts, results, strict=True):
        draft.latest = result
