"""The pipe protocol of `ispell -a`, and the list of `ispell -l`."""

from collections.abc import Collection, Iterator
from pathlib import Path

import regex

from rescorer.io.streams import version_of
from rescorer.io.word_lists import add_words, is_one_word, read_dictionary
from rescorer_plugins.spelling.checking.checker import Checker, checker_for
from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.settings import CheckSettings, personal_dictionary

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*+(?>['’][\p{L}\p{M}]++)*+")
# These commands choose TeX, nroff or a character set. They can be ignored, because the checker
# leaves formatting commands alone in any mode.
_MODES = "+-~"


class Pipe:
    """One client's session, with the words that it has accepted so far."""

    def __init__(self, settings: CheckSettings, dictionary: Path | None = None) -> None:
        self._settings, self._dictionary = settings, dictionary
        self._personal = dictionary or personal_dictionary()
        self._accepted: dict[str, None] = {}
        self._unsaved: dict[str, None] = {}
        self._for_session: dict[str, None] = {}
        self._replacements: dict[str, str] = {}
        self._terse = self._verbose = False

    def reply(self, line: str) -> str:
        """Return the reply to one line of input.

        Text gets a line for each word, and then an empty line. Most commands get no reply.
        """
        line = line.rstrip("\r\n")
        command, word = line[:1], line[1:].strip()
        if line.startswith("$$"):
            return self._aspell_reply(line[2:4].strip(), line[4:].strip())
        if command == "!":
            self._terse = True
        elif command == "`":
            self._verbose = True
        elif command == "%":
            self._terse = self._verbose = False
        elif command in ("*", "&", "@"):
            word = word.lower() if command == "&" else word
            if is_one_word(word):
                self._accepted[word] = None
                (self._for_session if command == "@" else self._unsaved)[word] = None
        elif command == "#":
            add_words(self._personal, self._unsaved)
            self._unsaved.clear()
        elif not command or command not in _MODES:
            verdicts = self._verdicts(f" {line[1:]}" if command == "^" else line)
            return "".join(f"{verdict}\n" for _, verdict in sorted(verdicts)) + "\n"
        return ""

    def _aspell_reply(self, command: str, argument: str) -> str:
        """Carry out one of aspell's own commands, which follow `$$`.

        Only those that ask for something get a reply. No option can be set, and only the language
        can be read.
        """
        if command == "ra":
            wrong, _, right = (part.strip() for part in argument.partition(","))
            if right:
                self._replacements[wrong] = right
        elif command == "l" or (command, argument) == ("cr", "lang"):
            return f"{self._checker().search.main.code}\n"
        elif command == "cr":
            return "\n"
        elif command == "pp":
            saved = read_dictionary(self._personal) if version_of(self._personal) else []
            return _listed(dict.fromkeys(saved) | self._unsaved)
        elif command == "ps":
            return _listed(self._for_session)
        return ""

    def _checker(self) -> Checker:
        files = [str(self._dictionary)] if self._dictionary and version_of(self._dictionary) else []
        # In this protocol a word that gets no finding is declared to be in the dictionary.
        settings = self._settings.updated(words=[*self._accepted], dictionaries=files, strict=True)
        return checker_for(settings)

    def misspellings(self, text: str) -> Iterator[tuple[int, Finding]]:
        """Yield each finding in a text with its offset.

        The protocol can report only single words, so the words of a longer finding are checked
        again one by one.
        """
        checker = self._checker()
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
            if stored := self._replacements.get(word):
                choices = (stored, *(choice for choice in choices if choice != stored))
            wrong.update(range(offset, offset + len(word)))
            known = f"& {word} {len(choices)} {offset}: {', '.join(choices)}"
            yield offset, known if choices else f"# {word} {offset}"
        if not self._terse:
            for correct in _WORD.finditer(text):
                if wrong.isdisjoint(range(*correct.span())):
                    yield correct.start(), f"* {correct[0]}" if self._verbose else "*"


def _listed(words: Collection[str]) -> str:
    return f"{len(words)}: {', '.join(words)}\n"
