"""`check --interactive`, which asks the user about each finding."""

import sys
from collections.abc import Iterator

from rescorer.cli import console
from rescorer.errors import RescorerError, printable
from rescorer.io.rewriting import can_replace, rewriting
from rescorer.io.word_lists import is_one_word
from rescorer.runtime.progress import show_progress
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.file_job import CheckedFile, Job, Result, check_files
from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.remembering import list_word, reject_edit
from rescorer_plugins.spelling.checking.reports import REPORTS
from rescorer_plugins.spelling.checking.settings import CheckSettings
from rescorer_plugins.spelling.splicing import spliced

_MOST_OFFERED = 5
_REACH = 70  # A long line is shown to this many characters on each side of the finding.
# One place of an identifier cannot be renamed without the others.
_EDITABLE = "document", "comment", "string"


def review_files(job: Job) -> Iterator[Result]:
    """Ask about the findings, and save each file when it is done. Yield those that are left."""
    results, session = [*check_files(job)], _Session()
    settings = {file.path: file.settings for file in job.files}
    show_progress(None)
    for result in results:
        if isinstance(result, CheckedFile):
            result = session.review(result, settings[result.document.path])
        yield result


class _Session:
    def __init__(self) -> None:
        self._has_quit = False
        self._listed, self._rejected = set[str](), set[tuple[str, tuple[str, ...]]]()

    def review(self, checked: CheckedFile, settings: CheckSettings) -> Result:
        document, edits, left = checked.document, list[tuple[int, int, str]](), list[Finding]()
        for finding in checked.findings:
            if self._is_settled(finding):
                continue
            text = None if self._has_quit else self._ask(document, finding, settings)
            if text is not None:
                edits.append((finding.start, finding.end, text))
            elif not self._is_settled(finding):
                left.append(finding)
        if not edits:
            return checked._replace(findings=left)
        try:
            with rewriting(document.path, document.codec, document.version) as write:
                write(document.text, spliced(document.text, edits))
        except RescorerError as error:
            return error
        return checked._replace(findings=left, edited=len(edits))

    def _is_settled(self, finding: Finding) -> bool:
        word = finding.original.lower()
        return word in self._listed or (word, finding.replacements[:1]) in self._rejected

    def _ask(self, document: Document, finding: Finding, settings: CheckSettings) -> str | None:
        """Return the replacement that the user picks, if any."""
        word, best = finding.original, finding.replacements[:1]
        offered = finding.replacements[:_MOST_OFFERED] if finding.found_in in _EDITABLE else ()
        fixes = {str(n): text for n, text in enumerate(offered, 1)}
        actions = {key: f'"{text}"' if text else "delete" for key, text in fixes.items()}
        actions |= {"e": "type a fix"} if finding.found_in in _EDITABLE else {}
        actions |= {"s": "skip"}
        actions |= {"r": "reject this edit"} if any(best) else {}
        actions |= {"w": "list the word"} if is_one_word(word) else {}
        actions |= {"q": "quit"}
        [heading] = REPORTS["text"]([(document, [finding])])
        console.tell(f"\n{heading}{_in_context(document.text, finding)}")
        key = ""
        while key not in actions:
            console.tell("  ".join(f"[{key}] {action}" for key, action in actions.items()))
            key = self._answer().lower() or ("q" if self._has_quit else "s")
        if key == "r":
            console.tell(f"Rejected in {reject_edit(settings, word, best[0])}.")
            self._rejected.add((word.lower(), best))
        elif key == "w":
            console.tell(f"Listed in {list_word(settings, word)}.")
            self._listed.add(word.lower())
        elif key == "e":
            console.tell(f'Replace "{word}" with (nothing skips it):')
            fixes |= {key: typed} if (typed := self._answer()) else {}
        self._has_quit |= key == "q"
        text = fixes.get(key)
        return text if can_replace(word, text or "", document.path, document.codec) else None

    def _answer(self) -> str:
        """Read a line. The end of the input quits."""
        line = sys.stdin.readline()
        self._has_quit |= not line
        return line.strip()


def _in_context(text: str, finding: Finding) -> str:
    """Show a finding's line between its neighbours, with the words marked."""
    if finding.found_in == "file-name":
        return ""
    *above, before = text[max(finding.start - 1000, 0) : finding.start].split("\n")
    after, *below = text[finding.end : finding.end + 1000].split("\n")
    word = " ".join(finding.original.split())
    lines = [f"  {line[: 2 * _REACH]}" for line in above[-1:]]
    lines += [f"> {before[-_REACH:]}>>{word}<<{after[:_REACH]}"]
    lines += [f"  {line[: 2 * _REACH]}" for line in below[:1]]
    return "\n".join(printable(line.rstrip().expandtabs(4)) for line in lines)
