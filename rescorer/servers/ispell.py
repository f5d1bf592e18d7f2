"""The pipe protocol of `ispell -a`, and the list of `ispell -l`."""

from collections.abc import Iterator
from pathlib import Path

import regex

from rescorer.checking.checker import checker_for
from rescorer.checking.findings import Finding
from rescorer.checking.settings import CheckSettings, personal_dictionary
from rescorer.io.streams import version_of
from rescorer.io.word_lists import add_words, is_one_word

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?:['’][\p{L}\p{M}]++)*+")
# These commands choose TeX, nroff or a character set. They can be ignored, because the checker
# leaves formatting commands alone in any mode.
_MODES = "+-~"


class Pipe:
    """One client's session, with the words that it has accepted so far."""

    def __init__(self, settings: CheckSettings, dictionary: Path | None = None) -> None:
        self._settings, self._dictionary = settings, dictionary
        self._accepted: dict[str, None] = {}
        self._unsaved: dict[str, None] = {}
        self._terse = False

    def reply(self, line: str) -> str:
        """Return the reply to one line of input.

        A command gets no reply. Text gets a line for each word, and then an empty line.
        """
        line = line.rstrip("\r\n")
        command, word = line[:1], line[1:].strip()
        if command in ("!", "%"):
            self._terse = command == "!"
        elif command in ("*", "&", "@"):
            word = word.lower() if command == "&" else word
            if is_one_word(word):
                self._accepted[word] = None
                if command != "@":
                    self._unsaved[word] = None
        elif command == "#":
            add_words(self._dictionary or personal_dictionary(), self._unsaved)
            self._unsaved.clear()
        elif not command or command not in _MODES:
            verdicts = self._verdicts(f" {line[1:]}" if command == "^" else line)
            return "".join(f"{verdict}\n" for _, verdict in sorted(verdicts)) + "\n"
        return ""

    def misspellings(self, text: str) -> Iterator[tuple[int, Finding]]:
        """Yield each finding in a text with its offset.

        The protocol can report only single words, so the words of a longer finding are checked
        again one by one.
        """
        files = [str(self._dictionary)] if self._dictionary and version_of(self._dictionary) else []
        checker = checker_for(self._settings.updated(words=[*self._accepted], dictionaries=files))
        for finding in checker.check(text):
            if len(finding.original.split()) == 1:
                yield finding.start, finding
                continue
            for word in _WORD.finditer(text, finding.start, finding.end):
                yield from ((word.start() + each.start, each) for each in checker.check(word[0]))

    def _verdicts(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield each word's offset and its line of the reply. Terse mode omits correct words."""
        wrong = set[int]()
        for offset, finding in self.misspellings(text):
            word, choices = finding.original, finding.replacements
            wrong.update(range(offset, offset + len(word)))
            known = f"& {word} {len(choices)} {offset}: {', '.join(choices)}"
            yield offset, known if choices else f"# {word} {offset}"
        if not self._terse:
            words = _WORD.finditer(text)
            yield from ((w.start(), "*") for w in words if wrong.isdisjoint(range(*w.span())))
