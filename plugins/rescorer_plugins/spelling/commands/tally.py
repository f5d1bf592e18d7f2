"""Counts the results of `check`, for its summary and its exit status."""

from collections import Counter
from collections.abc import Iterable, Iterator

from rescorer.cli import console
from rescorer.errors import RescorerError, printable
from rescorer_plugins.spelling.checking.documents import Document, PassedOver
from rescorer_plugins.spelling.checking.file_job import Result
from rescorer_plugins.spelling.checking.findings import DESCRIPTIONS, Finding, Level
from rescorer_plugins.spelling.checking.reports import REPORTS
from rescorer_plugins.spelling.checking.verdicts import MOSTLY


def failing_levels(lowest: str) -> list[Level]:
    """Return the levels from the surest down to the one that --fail-on names."""
    levels = [*DESCRIPTIONS]
    names = ["never", *levels]
    if lowest.lower() not in names:
        raise RescorerError(f"There is no level {lowest}. Choose from {', '.join(names)}.")
    return levels[: names.index(lowest.lower())]


class Tally:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self.levels = Counter[Level]()
        self.files = self.foreign = self.errors = self._fixed = self._passed_over = 0

    def observe(self, results: Iterable[Result]) -> Iterator[tuple[Document, list[Finding]]]:
        """Count the results, tell of errors and fixes, and pass on what is left to report."""
        for result in results:
            if isinstance(result, RescorerError):
                console.tell(f"error: {result}")
                self.errors += 1
            elif isinstance(result, PassedOver):
                self._passed_over += 1
                self._tell_skipped(*result)
            else:
                for line in REPORTS["text"]([result.fixed]) if result.fixed else ():
                    console.tell(f"fixed {line.rstrip()}")
                    self._fixed += 1
                self._fixed += result.edited
                if result.checked_share >= MOSTLY or result.findings:
                    self.files += 1
                else:
                    self.foreign += 1
                    self._tell_skipped(result.document.path, "in another language")
                self.levels.update(finding.level for finding in result.findings)
                yield result.document, result.findings

    def _tell_skipped(self, path: str, reason: str) -> None:
        if self._verbose:
            console.tell(f"skipped {printable(path)}: {reason}")

    def summary(self) -> str:
        details = {
            "fixed": self._fixed,
            "fixable with --fix": self.levels["confident"],
            "more in doubt": self.levels["doubtful"],
        }
        findings = _counted(self.levels.total() - self.levels["doubtful"], "finding")
        parts = [f"{findings} in {_counted(self.files, 'file')}"]
        parts += [f"{count:,} {text}" for text, count in details.items() if count]
        sentences = [", ".join(parts) + "." if self.files else "No file was checked."]
        if self.foreign:
            sentences.append(
                f"Skipped {_counted(self.foreign, 'file')} whose language cannot be checked."
            )
        if self._passed_over:
            advice = "" if self._verbose else "; --verbose says why"
            sentences.append(f"Passed over {_counted(self._passed_over, 'file')}{advice}.")
        return " ".join(sentences)


def _counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
