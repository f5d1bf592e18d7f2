"""What the tokenizers share about written text: its normal form."""

import re
import unicodedata

from rescorer_plugins.tokenizers.casing import Casing, lower_case

APOSTROPHES = "’‘ʼ′＇"
SOFT_HYPHEN = "\u00ad"
MARKER = "</?[sS]>|<[uU][nN][kK]>"

_FOLDED = str.maketrans(APOSTROPHES, "'" * len(APOSTROPHES), SOFT_HYPHEN)
_TO_FOLD = re.compile(f"[{APOSTROPHES}{SOFT_HYPHEN}]")


def normal_form(text: str, lowercase: bool, casing: Casing = None) -> str:
    """Return a text in NFC, with one kind of apostrophe and no soft hyphens."""
    text = text.translate(_FOLDED) if _TO_FOLD.search(text) else text
    return unicodedata.normalize("NFC", lower_case(text, casing) if lowercase else text)
