"""Technical terms and rare words, which the lexicon lacks and which are not misspellings."""

import lzma
from functools import cache
from importlib.resources import files
from pathlib import Path

RARE_WORDS = Path(__file__).with_name("rare_words.txt.xz")
"""benchmarks/build_rare_words.py makes this from SCOWL, whose notice is beside it."""

_LISTS = "computing_terms.txt", "science_terms.txt"  # The second has scholarly Latin too.
_ENDINGS = "ed", "er", "ers", "ing"
_SHORTEST_VERB = 6  # A shorter term with one of these endings is as likely to be a typo.


def is_computing_term(word: str) -> bool:
    return word.lower().replace("’", "'").removesuffix("'s") in _forms()


@cache
def rare_words() -> frozenset[str]:
    return frozenset(lzma.decompress(RARE_WORDS.read_bytes()).decode().split())


@cache
def _forms() -> frozenset[str]:
    """Return the terms with their plurals, their verb forms and their British spellings."""
    terms = [t for name in _LISTS for t in (files(__package__) / name).read_text("utf-8").split()]
    plurals = [term + ("es" if term.endswith(("s", "x", "sh", "ch")) else "s") for term in terms]
    stems = [term.removesuffix("e") for term in terms if len(term) >= _SHORTEST_VERB]
    forms = [*terms, *plurals, *(stem + ending for stem in stems for ending in _ENDINGS)]
    british = (form[:4] + form[4:].replace("iz", "is") for form in forms if "siz" not in form)
    return frozenset([*forms, *british])
