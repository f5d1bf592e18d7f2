"""Spells out numbers, by the rules of Unicode's CLDR."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from rescorer.errors import RescorerError

_NUMBER = re.compile(
    r"(?<![\d.,])(\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.(\d{1,15}))?(?![.,]?\d)"
)
_REACH = 3


@lru_cache(maxsize=10_000)
def in_words(number: int | str, code: str, kind: str = "cardinal") -> str:
    """Spell a number as a "cardinal", an "ordinal" or a "year", with spaces for its hyphens."""
    from unicode_rbnf import FormatPurpose

    words: str = _engine(code).format_number(number, FormatPurpose[kind.upper()]).text
    return words.replace("-", " ").replace("\u00ad", "")


def spell_numbers(text: str, code: str) -> str:
    """Spell each number of a text that is written as in 1,234.5. Any other is left as it is."""

    def spelled(match: re.Match[str]) -> str:
        digits, decimals = match[1].replace(",", ""), match[2]
        words = in_words(f"{digits}.{decimals}" if decimals else int(digits), code)
        before, after = text[match.start() - 1 : match.start()], text[match.end() :][:1]
        left, right = (" " if c.isalpha() and c.isascii() else "" for c in (before, after))
        return f"{left}{words}{right}"

    return _NUMBER.sub(spelled, text)


def around_numbers(
    text: str, is_number: Callable[[str], object], rewrite: Callable[[str], str]
) -> str:
    """Rewrite only the words within three of a number, which is far quicker than all of them."""
    words = text.split(" ")
    numbers = {*filter(is_number, {*words})}
    spans: list[list[int]] = []
    for n in (n for n, word in enumerate(words) if word in numbers):
        if not spans or spans[-1][1] < n - _REACH:
            spans.append([max(n - _REACH, 0), 0])
        spans[-1][1] = n + _REACH + 1
    parts: list[str] = []
    done = 0
    for start, stop in spans:
        parts += *words[done:start], rewrite(" ".join(words[start:stop]))
        done = stop
    return " ".join([*parts, *words[done:]])


@cache
def can_spell_numbers(code: str) -> bool:
    from unicode_rbnf import RbnfEngine

    return code in RbnfEngine.get_supported_languages()


@cache
def _engine(code: str) -> Any:
    from unicode_rbnf import RbnfEngine

    if not can_spell_numbers(code):
        raise RescorerError(f"Numbers cannot be spelled in {code}. Check --lang.")
    return RbnfEngine.for_language(code)
