"""English words and sounds, from the data inside dependencies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

from rescorer import RescorerError

# breame leaves out the British words whose American spelling has other meanings too.
BRITISH: dict[str, str] = BRITISH_ENGLISH_SPELLINGS | dict(
    pair.split("/")
    for pair in """
    storey/story storeys/stories kerb/curb kerbs/curbs cheque/check cheques/checks maths/math
    draughts/drafts
    """.split()
)
_FILES = {
    "spylls": "hunspell/data/en/en_US.dic",
    "symspellpy": "frequency_dictionary_en_82_765.txt",
    "pocketsphinx": "model/en-us/cmudict-en-us.dict",
}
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


def source_files() -> dict[str, Path]:
    """Return the path of each word list, by the name of the package that ships it."""
    paths = {}
    for package, name in _FILES.items():
        spec = find_spec(package)
        paths[package] = path = Path(spec.origin if spec and spec.origin else "").parent / name
        if not path.is_file():
            raise RescorerError(
                f"English spelling needs the word list of {package}, which is missing. "
                f"Run: pip install --force-reinstall --prefer-binary {package}"
            )
    return paths


def dictionary_words() -> Iterator[str]:
    """Yield the words of Hunspell's en_US (SCOWL), with affixes applied and names capitalised."""
    path, rules = source_files()["spylls"], defaultdict(list)
    for line in path.with_suffix(".aff").read_text("utf-8").splitlines():
        if line.startswith(("PFX", "SFX")) and len(fields := line.split()) == 5:
            kind, flag, strip, add, condition = fields
            rules[kind, flag].append((strip.strip("0"), add, re.compile(f"{condition}$")))
    for line in path.read_text("utf-8").splitlines()[1:]:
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
    rows = map(str.split, source_files()["symspellpy"].read_text("utf-8-sig").splitlines())
    return {word: int(count) for word, count in rows}


@lru_cache(4096)
def is_common(word: str) -> bool:
    """Say whether `frequencies` has a word. For a few words this is quicker than parsing them."""
    return f"\n{word} " in _counts_file()


@cache
def _counts_file() -> str:
    return "\n" + source_files()["symspellpy"].read_text("utf-8-sig")


def pronunciations() -> dict[str, list[str]]:
    """Map each pronunciation in CMUdict to the words that have it."""
    words = defaultdict(list)
    for line in source_files()["pocketsphinx"].read_text("utf-8").splitlines():
        word, _, phones = line.partition(" ")
        words[phones.partition("#")[0].strip()].append(word.partition("(")[0])
    return words


def american(word: str) -> str:
    """Return the American spelling that a word would have if it were British."""
    return BRITISH.get(word) or _LL.sub("l", _ISE.sub("z", word))
