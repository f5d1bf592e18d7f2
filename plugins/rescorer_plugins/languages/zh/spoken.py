"""Written Chinese as it is spoken: years and percentages."""

import re

_DIGITS = str.maketrans("0123456789", "零一二三四五六七八九")
_VARIANTS = str.maketrans("〇两兩", "零二二")


def with_spoken_forms(text: str) -> str:
    """Read a year digit by digit, and say a percentage's sign before its number."""
    text = re.sub(r"(?<![\d.,])(?:1\d|20)\d\d(?= ?年)", lambda m: m[0].translate(_DIGITS), text)
    return re.sub(r"(?<![\d.,])(\d+(?:\.\d+)?) ?[%％]", r"百分之\1", text)


def standardised(text: str) -> str:
    """Write zero and two in one way each, since digits do not show which was said."""
    return text.translate(_VARIANTS)
