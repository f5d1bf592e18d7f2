"""Tells a misspelling with a stray accent, such as `resturánt`, from a foreign word."""

import re
import unicodedata

from rescorer_plugins.spelling.noisy_channel.error_model import MAX_LENGTH
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon

ENDING = 2
"""A word counts as a misspelling only if this many of its last letters are right. A foreign word
tends to differ from its cognate at the end, as `música` and `nación` do."""

_ACUTE = "\u0301"  # Many keyboards give this accent when the key of the apostrophe is brushed.
_FIRST_VOWEL = re.compile(f"[^aeiou]*[aeiou]{_ACUTE}")


def accents_first_vowel(word: str) -> bool:
    """Say whether the accent is where French prefixes and short Spanish words have theirs."""
    return not word.isascii() and bool(_FIRST_VOWEL.match(unicodedata.normalize("NFD", word)))


def without_stray_accent(word: str, lexicon: Lexicon) -> str:
    """Take an accent off a word if it may be a slip, and otherwise return the word as it is.

    A known name keeps its accent, and so does a known word with an accent typical of loanwords,
    such as `sautéed` or `área`.
    """
    letters = lexicon.letters
    if letters.issuperset(word) or word in lexicon.numbers:
        return word
    if len(word) > MAX_LENGTH or not letters.issuperset(word[-ENDING:]):
        return word
    plain = unicodedata.normalize("NFD", word).replace(_ACUTE, "", 1)
    entry = lexicon.entries[lexicon.look_up(plain)]
    is_loanword = entry["listed"] and (entry["name"] or "é" in word or accents_first_vowel(word))
    return plain if letters.issuperset(plain) and not is_loanword else word
