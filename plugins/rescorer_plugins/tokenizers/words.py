import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from rescorer.plugin_api import Token, Tokenizer

if TYPE_CHECKING:
    import regex

_APOSTROPHES = "’‘ʼ′＇"
_SOFT_HYPHEN = "\u00ad"
_FOLDED = str.maketrans(_APOSTROPHES, "'" * len(_APOSTROPHES), _SOFT_HYPHEN)
_TO_FOLD = re.compile(f"[{_APOSTROPHES}{_SOFT_HYPHEN}]")

# What `_word` leaves out of lower-case ASCII. Replacing that is far quicker than finding words.
_ASCII_GAP = re.compile(r"[^a-z0-9 ](?!(?<=[a-z0-9]')[a-z]|(?<=[0-9][.,])[0-9])")


@cache
def _word() -> "regex.Pattern[str]":
    import regex

    alone = r"[\p{Han}\p{Hiragana}]"  # As in Unicode's word boundaries, each is a word.
    letter = rf"[\p{{L}}--{alone}--[{_APOSTROPHES}]]"
    base = rf"[{letter}[\p{{N}}--{alone}]]"
    rest = rf"[{base}\p{{M}}]*+"
    joiner = (
        rf"['{_APOSTROPHES}](?={letter})|(?<=\d)[.,](?=\d)|[{_SOFT_HYPHEN}\u200c\u200d](?={base})"
    )
    marker = "</?[sS]>|<[uU][nN][kK]>"
    return regex.compile(rf"(?V1){base}{rest}(?:(?:{joiner}){rest})*+|{alone}\p{{M}}*+|{marker}")


def _fold(text: str) -> str:
    text = text.translate(_FOLDED) if _TO_FOLD.search(text) else text
    return unicodedata.normalize("NFC", text.lower())


class Words(Tokenizer):
    """Unicode words in lower case and NFC, without punctuation.

    An apostrophe before a letter, and a point or comma between digits, stay inside a word.
    """

    def tokenize(self, text: str) -> list[Token]:
        return [Token(_fold(match[0]), *match.span()) for match in _word().finditer(text)]

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return [
            _ASCII_GAP.sub(" ", text.lower())
            if text.isascii() and "<" not in text
            else _fold(" ".join(_word().findall(text)))
            for text in texts
        ]
