"""The words of jieba's dictionary, read without loading jieba."""

import sys
from functools import cache

from rescorer.runtime.extras import package_folder


@cache
def word_counts() -> dict[str, int]:
    """Return the counts of jieba's dictionary, in lower case."""
    fields = _dictionary_fields()
    return dict(zip(fields[::3], map(int, fields[1::3]), strict=True))


@cache
def word_tags() -> dict[str, str]:
    """Return the part of speech of each word of jieba's dictionary."""
    fields = _dictionary_fields()
    return dict(zip(fields[::3], map(sys.intern, fields[2::3]), strict=True))


def _dictionary_fields() -> list[str]:
    return (package_folder("jieba", "zh") / "dict.txt").read_text("utf-8").lower().split()
