"""Whisper's English normaliser (Radford et al. 2022, appendix C), without its map of spellings.

Published error rates depend on its every quirk, so none may be mended here.
"""

import re
import unicodedata
from functools import cache

from rescorer_plugins.languages.en.whisper_numbers import in_digits


def _table(entries: str) -> dict[str, str]:
    pairs = (entry.split("=") for entry in entries.split(","))
    return {short.strip(): full for short, full in pairs}


_CONTRACTIONS = _table(
    """ain't=aint, can't=can not, coulda=could have, gonna=going to, gotta=got to,
    i'ma=i am going to, imma=i am going to, let's=let us, ma'am=madam, shoulda=should have,
    wanna=want to, won't=will not, woulda=would have, y'all=you all"""
)
_TITLES = _table(
    """ald=alderman, assoc=associate, asst=assistant, capt=captain, col=colonel, dr=doctor,
    esq=esquire, gen=general, gov=governor, hon=honorable, jr=junior, lt=lieutenant, mr=mister,
    mrs=missus, pres=president, prof=professor, rep=representative, rev=reverend, sen=senator,
    sr=senior, st=saint"""
)
_SHORT_WORDS = _CONTRACTIONS | {short: f"{full} " for short, full in _TITLES.items()}
_SHORT_WORD = re.compile(rf"\b(?:{'|'.join(_SHORT_WORDS)})\b")
# These are replaced one after another, so their order matters.
_ENDINGS = _table(
    """'d been=had been, 's been=has been, 'd gone=had gone, 's gone=has gone, 'd done=had done,
    's got=has got, n't=not, 're=are, 's=is, 'd=would, 'll=will, 't=not, 've=have, 'm=am"""
)
_PLAIN_LETTERS = _table(
    "æ=ae, Æ=AE, đ=d, Đ=D, ð=d, Ð=D, ł=l, Ł=L, ø=o, Ø=O, œ=oe, Œ=OE, ß=ss, ẞ=SS, þ=th, Þ=th"
)
_SYMBOLS_OF_NUMBERS = ".%$¢€£"


def whisper_normalised(text: str) -> str:
    text = _without_asides(text.lower())
    text = re.sub(r"\b(?:hmm|mhm|mmm?|uh|um)\b", "", text)
    text = _written_out(text)
    text = re.sub(r"(\d),(\d)", r"\1\2", text)
    text = re.sub(r"\.([^0-9]|$)", r" \1", text)
    text = re.sub(r"[^a-z0-9 ]", lambda m: _plain(m[0]), unicodedata.normalize("NFKD", text))
    text = in_digits(text)
    # The symbols that turned out to belong to no number go too.
    text = re.sub(r"[.$¢€£]([^0-9])", r" \1", text)
    return " ".join(re.sub(r"([^0-9])%", r"\1 ", text).split())


def _without_asides(text: str) -> str:
    """Delete whatever is in brackets, and then whatever is in parentheses."""
    for aside, closers in ((r"[<\[][^>\]]*[>\]]", ">]"), (r"\([^)]+\)", ")")):
        # Past the last closer, every opener would be followed to the end of the text in vain.
        end = max(map(text.rfind, closers)) + 1
        text = re.sub(aside, "", text[:end]) + text[end:]
    return text


def _written_out(text: str) -> str:
    """Write contractions and titles in full."""
    text = re.sub(r"(?<!\s)\s+'", "'", text)
    text = _SHORT_WORD.sub(lambda match: _SHORT_WORDS[match[0]], text)
    for ending, full in _ENDINGS.items():
        if ending in text:
            text = re.sub(rf"{ending}\b", f" {full}", text)
    return text


@cache
def _plain(character: str) -> str:
    """Drop an accent, and turn any other mark, symbol or punctuation into a space."""
    category = unicodedata.category(character)
    if category[0] in "MPS" and character not in _SYMBOLS_OF_NUMBERS:
        return "" if category == "Mn" else " "
    return _PLAIN_LETTERS.get(character, character)
