"""What the tokenizers share about written text: its normal form, and where its spaces go."""

import re
import unicodedata
from collections.abc import Sequence

APOSTROPHES = "’‘ʼ′＇"
SOFT_HYPHEN = "\u00ad"
MARKER = "</?[sS]>|<[uU][nN][kK]>"
HAN = "[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
# Chinese and Japanese characters and marks, which have no spaces between them.
UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff60\U00020000-\U000323af]"

_FOLDED = str.maketrans(APOSTROPHES, "'" * len(APOSTROPHES), SOFT_HYPHEN)
_TO_FOLD = re.compile(f"[{APOSTROPHES}{SOFT_HYPHEN}]")
_UNIT = re.compile(rf"{UNSPACED}|[^\s{UNSPACED[1:-1]}]+")
_NO_SPACE = rf"(?<={UNSPACED}|[(\[“]) | (?={UNSPACED}|[.,;:!?%)\]”])"


def normal_form(text: str, lowercase: bool) -> str:
    """NFC, with one kind of apostrophe and no soft hyphens."""
    text = text.translate(_FOLDED) if _TO_FOLD.search(text) else text
    return unicodedata.normalize("NFC", text.lower() if lowercase else text)


def as_prose(tokens: Sequence[str]) -> str:
    return re.sub(_NO_SPACE, "", " ".join(tokens))


def words_or_characters(text: str) -> list[str]:
    """The words between white space, where each Chinese or Japanese character is one."""
    return text.split() if text.isascii() else _UNIT.findall(text)
