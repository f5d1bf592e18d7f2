import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from rescorer.plugin_api import Token
from rescorer.text.joined_lines import JoinedLines
from rescorer.text.writing import as_prose
from rescorer_plugins.tokenizers.writing import (
    APOSTROPHES,
    MARKER,
    SOFT_HYPHEN,
    Casing,
    Lowercasing,
    normal_form,
)

if TYPE_CHECKING:
    import regex

# This matches the ASCII characters that `_token` drops, or makes tokens of their own. Finding those
# is far quicker than finding the words.
_ASCII_MARK = re.compile(r"[^a-zA-Z0-9 ](?!(?<=[a-zA-Z0-9]')[a-zA-Z]|(?<=[0-9][.,])[0-9])")
_TO_SPACE = bytes(n if chr(n).isalnum() or chr(n) in "'.,\n" else ord(" ") for n in range(256))
_STRAY_MARKS = {
    "'": re.compile(r"'(?!(?<=[a-zA-Z0-9]')[a-zA-Z])"),
    **{mark: re.compile(rf"{re.escape(mark)}(?!(?<=[0-9].)[0-9])") for mark in ".,"},
}


@cache
def _token(punctuation: bool) -> "regex.Pattern[str]":
    import regex

    alone = r"[\p{Han}\p{Hiragana}]"  # As in Unicode's word boundaries, each is a word.
    letter = rf"[\p{{L}}--{alone}--[{APOSTROPHES}]]"
    base = rf"[{letter}[\p{{N}}--{alone}]]"
    rest = rf"[{base}\p{{M}}]*+"
    joiner = (
        rf"['{APOSTROPHES}](?={letter})|(?<=\d)[.,](?=\d)|[{SOFT_HYPHEN}\u200c\u200d](?={base})"
    )
    mark = rf"|[\p{{P}}\p{{S}}{APOSTROPHES}]" if punctuation else ""
    return regex.compile(
        rf"(?V1){base}{rest}(?>(?:{joiner}){rest})*+|{alone}\p{{M}}*+|{MARKER}{mark}"
    )


def _without_marks(text: str, lowercase: bool) -> str:
    """Replace each match of `_ASCII_MARK` with a space, but keep the line feeds.

    This is quicker than that pattern, because each of the patterns here starts with a literal.
    """
    text = text.encode().translate(_TO_SPACE.lower() if lowercase else _TO_SPACE).decode()
    for mark, pattern in _STRAY_MARKS.items():
        text = pattern.sub(" ", text) if mark in text else text
    return text


def _with_spaces(mark: re.Match[str]) -> str:
    return f" {mark[0]} " if mark[0].isprintable() else " "


class Words(Lowercasing):
    """Unicode words in NFC: by default in lower case, and without punctuation.

    An apostrophe before a letter, and a point or comma between digits, stay inside a word.
    """

    def __init__(
        self, lowercase: bool = True, punctuation: bool = False, casing: Casing = None
    ) -> None:
        self._lowercase, self._punctuation, self._casing = lowercase, punctuation, casing

    def tokenize(self, text: str) -> list[Token]:
        matches = _token(self._punctuation).finditer(text)
        return [
            Token(normal_form(match[0], self._lowercase, self._casing), *match.span())
            for match in matches
        ]

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        lowercase, punctuation, casing = self._lowercase, self._punctuation, self._casing
        whole = "\n".join([*texts, ""])
        if whole.isascii() and not (punctuation or casing) and "<" not in whole:
            lines = JoinedLines(_without_marks(whole, lowercase))
            if len(lines) == len(texts):
                return lines
        replacement = _with_spaces if punctuation else " "
        return [
            _ASCII_MARK.sub(replacement, text.lower() if lowercase else text)
            if text.isascii() and not casing and "<" not in text
            else normal_form(" ".join(_token(punctuation).findall(text)), lowercase, casing)
            for text in texts
        ]

    def join(self, tokens: Sequence[str]) -> str:
        return as_prose(tokens)
