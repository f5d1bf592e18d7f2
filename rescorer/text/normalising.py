"""Forms of a text in which differences that a listener cannot hear do not count as errors."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex


def without_punctuation(text: str) -> str:
    """Replace punctuation by spaces, except a word's apostrophe and a number's point or comma."""
    return _mark().sub(" ", text.replace("’", "'"))


@cache
def _mark() -> "regex.Pattern[str]":
    import regex

    return regex.compile(r"(?!(?<=\p{L})'\p{L}|(?<=\d)[.,]\d)\p{P}")
