"""The normal form of a token: its case, its apostrophes and its Unicode composition."""

import re
import unicodedata
from typing import Any, Literal

from rescorer.plugin_api import Tokenizer

Casing = Literal["turkic"] | None

APOSTROPHES = "’‘ʼ′＇"
SOFT_HYPHEN = "\u00ad"
MARKER = "</?[sS]>|<[uU][nN][kK]>"

_FOLDED = str.maketrans(APOSTROPHES, "'" * len(APOSTROPHES), SOFT_HYPHEN)
_TO_FOLD = re.compile(f"[{APOSTROPHES}{SOFT_HYPHEN}]")
# Turkish, Azeri, Crimean Tatar and Gagauz, whose alphabets pair I with ı, and İ with i.
_TURKIC = frozenset({"tr", "tur", "az", "aze", "azj", "crh", "gag"})


def lower_case(text: str, casing: Casing) -> str:
    if casing:  # NFC joins an I and a separate dot above it into İ.
        text = unicodedata.normalize("NFC", text).replace("İ", "i").replace("I", "ı")
    return text.lower()


class Lowercasing(Tokenizer):
    """A base for tokenizers with the options `lowercase` and `casing`."""

    _lowercase: bool
    _casing: Casing

    def options_for(self, language: str) -> dict[str, Any]:
        return {"casing": "turkic"} if self._lowercase and language in _TURKIC else {}

    def _folded(self, text: str) -> str:
        return lower_case(text, self._casing) if self._lowercase else text


def normal_form(text: str, lowercase: bool, casing: Casing = None) -> str:
    """Return a text in NFC, with one kind of apostrophe and no soft hyphens."""
    text = text.translate(_FOLDED) if _TO_FOLD.search(text) else text
    return unicodedata.normalize("NFC", lower_case(text, casing) if lowercase else text)
