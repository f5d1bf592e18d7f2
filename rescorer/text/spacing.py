"""Words in scripts that are written with spaces, beside characters in those that are not."""

import re
from collections.abc import Sequence

from rescorer.text import scripts

UNIT = re.compile(scripts.UNSPACED + "|" + scripts.none_of(scripts.UNSPACED, r"\s") + "+")
"""A word, or one Chinese or Japanese character."""

WORD = re.compile(scripts.EAST_ASIAN + "|" + scripts.none_of(scripts.EAST_ASIAN, r"\s") + "+")
"""Like `UNIT`, but every East Asian symbol stands alone too. Word diffs are made of these."""

SPACE_BESIDE_UNSPACED = re.compile(f"(?<={scripts.UNSPACED}) | (?={scripts.UNSPACED})")
_NEEDLESS_SPACE = re.compile(f"(?<={scripts.UNSPACED}) (?={scripts.UNSPACED})")


def words_or_characters(text: str) -> list[str]:
    """Split a text at white space, and make each Chinese or Japanese character a word."""
    return text.split() if text.isascii() else UNIT.findall(text)


def joined(words: Sequence[str]) -> str:
    """Join words with spaces, except between two Chinese or Japanese characters."""
    text = " ".join(words)
    return text if text.isascii() else _NEEDLESS_SPACE.sub("", text)
