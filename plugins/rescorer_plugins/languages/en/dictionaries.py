"""English words and their sounds. benchmarks/build_english.py makes these files."""

import json
import lzma
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).with_name("data")
STEMS = _FOLDER / "en_US.dic.xz"
AFFIXES = _FOLDER / "en_US.aff"
FREQUENCIES = _FOLDER / "frequencies.txt"
PRONUNCIATIONS = _FOLDER / "cmudict.txt.xz"
BRITISH_SPELLINGS = _FOLDER / "british.json"
SOURCE_FILES = STEMS, AFFIXES, FREQUENCIES, PRONUNCIATIONS, BRITISH_SPELLINGS

# The file leaves out the British words whose American spelling has other meanings too.
BRITISH: dict[str, str] = json.loads(BRITISH_SPELLINGS.read_bytes()) | dict(
    pair.split("/")
    for pair in """
    storey/story storeys/stories kerb/curb kerbs/curbs cheque/check cheques/checks maths/math
    draughts/drafts
    """.split()
)
# The pairs that usage guides warn of, whether or not they sound quite the same.
CONFUSIONS = [
    line.split("/")
    for line in """
    its/it's their/there/they're your/you're whose/who's to/too then/than were/where/we're
    affect/effect affects/effects accept/except lose/loose losing/loosing of/off quiet/quite
    advice/advise know/no/now knew/new hear/here weather/whether lead/led passed/past
    principal/principle lets/let's choose/chose breath/breathe desert/dessert a/an of/have
    """.split()
]
# The commonest words of French, Spanish, Portuguese, Italian, German and Dutch, without those that
# English has too, in names or otherwise, and without those that are common slips in it.
FOREIGN_WORDS = frozenset(
    """
    les des une est sont dans avec vous nous votre vos notre cette ces sur pas qui que aux leur
    merci veuillez el los las es una para por su sus pero como esta este muy gracias usted
    uma com nao seu sua mais obrigado il gli che della sono questo tuo grazie der und ist nicht das
    ein eine sie wir ich mit den zu auf ihr ihre bitte danke het een zijn niet voor uw wij naar
    """.split()
)
_LL = re.compile(r"(?<=..[aeu])ll(?=(ed|ing|ers?|ors?|ous)$)")
_ISE = re.compile(r"(?<=...[iy])s(?=(e|es|ed|ing|ers?|able|ations?|ational)$)")


def _compressed_lines(path: Path) -> list[str]:
    return lzma.decompress(path.read_bytes()).decode().splitlines()


def dictionary_words() -> Iterator[str]:
    """Yield the words of Hunspell's en_US (SCOWL), with affixes applied and names capitalised."""
    rules = defaultdict(list)
    for line in AFFIXES.read_text("utf-8").splitlines():
        if line.startswith(("PFX", "SFX")) and len(fields := line.split()) == 5:
            kind, flag, strip, add, condition = fields
            rules[kind, flag].append((strip.strip("0"), add, re.compile(f"{condition}$")))
    for line in _compressed_lines(STEMS)[1:]:
        stem, _, flags = line.partition("/")
        forms = [stem] + [
            stem.removesuffix(strip) + add
            for flag in flags
            for strip, add, condition in rules["SFX", flag]
            if condition.search(stem)
        ]
        prefixes = [add for flag in flags for _, add, _ in rules["PFX", flag]]
        yield from (prefix + form for prefix in ("", *prefixes) for form in forms)


def frequencies() -> dict[str, int]:
    """Return SymSpell's word counts, which are from Google Books and have British spellings."""
    rows = map(str.split, FREQUENCIES.read_text("utf-8-sig").splitlines())
    return {word: int(count) for word, count in rows}


def is_common(word: str) -> bool:
    return word in _common_words()


@cache
def _common_words() -> frozenset[str]:
    return frozenset(FREQUENCIES.read_text("utf-8-sig").split()[::2])


def pronunciations() -> dict[str, list[str]]:
    """Map each pronunciation in CMUdict to the words that have it."""
    words = defaultdict(list)
    for line in _compressed_lines(PRONUNCIATIONS):
        word, _, phones = line.partition(" ")
        words[phones.partition("#")[0].strip()].append(word.partition("(")[0])
    return words


def american(word: str) -> str:
    """Return the American spelling that a word would have if it were British."""
    return BRITISH.get(word) or _LL.sub("l", _ISE.sub("z", word))
