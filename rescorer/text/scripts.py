"""The characters of writing systems. The constants are classes for regular expressions."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_MARKS, _KANA, _WIDE_FORMS = "\u3001-\u303f", "\u3040-\u30ff", "\uff01-\uff60"

HAN = f"[{_HAN}]"
"""Every Han character, the rare ones too."""
COMMON_HAN = "[\u4e00-\u9fff]"
"""The main block of Han characters, which holds all those in everyday use."""
KANA = "[\u3041-\u3096\u30a1-\u30fa]"
"""The letters of hiragana and katakana."""
WIDE_MARKS = f"[{_MARKS}{_WIDE_FORMS}]"
"""East Asian punctuation, and the full-width forms of ASCII."""
UNSPACED = f"[{_HAN}{_MARKS}{_KANA}{_WIDE_FORMS}]"
"""The characters and marks that are written with no spaces between them."""
EAST_ASIAN = f"[\u3001-\u9fff{_WIDE_FORMS}]"
"""The East Asian blocks of the basic plane as a whole, with their symbols and phonetic letters."""


def none_of(characters: str, others: str = "") -> str:
    """Return a class of the characters that are neither in a class above nor among `others`."""
    return f"[^{others}{characters[1:-1]}]"


def is_script(name: str) -> bool:
    import regex

    try:
        return bool(_letters(name, 1))
    except regex.error:
        return False


def has_script(text: str, script: str) -> bool:
    """Say whether any character of a text is in the script of this name in Unicode."""
    if text.isascii() and script != "Latin":
        return False
    return bool(_letters(script, 1).search(text))


def count_letters(text: str, script: str) -> int:
    return sum(map(len, _letters(script, 1).findall(text)))


def count_words(text: str, script: str) -> int:
    """Count the runs of two or more letters of a script. A single letter is often a symbol."""
    return len(_letters(script, 2).findall(text))


@cache
def _letters(script: str, least: int) -> "regex.Pattern[str]":
    """Compile a pattern that matches a run of at least `least` characters of a script."""
    import regex  # It takes a while to import, and most commands need only the constants.

    return regex.compile(rf"\p{{{script}}}{{{least},}}")
