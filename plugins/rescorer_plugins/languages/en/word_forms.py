"""How English words change: their inflections, and the choice between `a` and `an`."""

import re
from collections.abc import Iterator

from rescorer_plugins.languages.en.dictionaries import is_common

_INFLECTION = re.compile(r"(.{3,}?)(?:'s|e?s|e?d|ing|ers?)")
_AFTER_Y = re.compile(r"(.*)i(?:es|ed|ers?)")
_ENDINGS = "ed", "ing", "er", "ers"
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SHORT_VOWEL = re.compile(r"(?:[^aeiou]|qu)[aeiou][bdfgklmnprtvz]$")
_ONE_SYLLABLE = re.compile(r"(?:qu|[^aeiouy])*[aeiou].")
_SIBILANTS = "s", "x", "z", "ch", "sh"
# These patterns match only the beginnings whose sound is certain, whether the word is spoken or
# spelled out. So `SQL`, `historic` and `uid` match neither.
_VOWEL_SOUND = re.compile(
    r"[ai]|e(?![uw])|o(?!nce|ne(?!ro)|uija)|hour|honest|hono|heir"
    r"|u(?:n(?![ai]|[a-z]?$)|n[ai](?:[bdlmrtuvw](?<!ni[tv])|n(?!im))|p[dglpsw]|p$|l[tc]|m[bl]|gl|rg)"
)
_CONSONANT_SOUND = re.compile(
    r"[bcdgjkpqtvwz]|y[aeiou]|eu|once$|one(?!ro)|u(?:ni(?:[cfoqstx]|ver)|s[aeiu]|ti|bi|rl|ri$)"
    r"|(?!hour|hon[eo]|heir|herb|hist|hotel|homage)"
    r"(?=[a-z']{3})(?:[fhlmnrs]|f[lr]|s[chklmnptw]|s[cpt]r|spl|sch|shr|squ)[aeiouy]"
)


def stems(word: str) -> Iterator[str]:
    """Yield the words of which this one is a rightly spelled inflection or possessive."""
    return (stem for stem in _possible_stems(word) if word in _forms(stem))


def _possible_stems(word: str) -> Iterator[str]:
    if found := _AFTER_Y.fullmatch(word):
        yield found[1] + "y"
    if found := _INFLECTION.fullmatch(word):
        yield (stem := found[1])
        if word[len(stem)] in "ei":
            yield stem + "e"
            if stem[-1] == stem[-2]:
                yield stem[:-1]


def _forms(stem: str) -> set[str]:
    verb_forms = (form for ending in _ENDINGS for form in _with_ending(stem, ending))
    return {f"{stem}'s", *plurals(stem), *verb_forms}


def plurals(noun: str) -> list[str]:
    if _CONSONANT_Y.search(noun):
        return [noun[:-1] + "ies"]
    if noun.endswith(("o", "ch")):  # Compare echoes with macros, and patches with epochs.
        return _attested(noun + "s", noun + "es")
    return [noun + ("es" if noun.endswith(_SIBILANTS) else "s")]


def _with_ending(stem: str, ending: str) -> list[str]:
    """List the ways to add an ending that starts with a vowel."""
    if _CONSONANT_Y.search(stem) and ending != "ing":
        return [f"{stem[:-1]}i{ending}"]
    if stem.endswith("e"):
        is_sounded = ending == "ing" and stem.endswith(("ee", "oe", "ye"))
        return [stem + ending if is_sounded else stem[:-1] + ending]
    if not _SHORT_VOWEL.search(stem):
        return [stem + ending]
    # A consonant is doubled after a stressed vowel, and only in one syllable is the stress certain.
    single = stem + ending
    forms = _attested(single, stem + stem[-1] + ending)
    return [form for form in forms if form != single or not _ONE_SYLLABLE.fullmatch(stem)]


def _attested(*spellings: str) -> list[str]:
    """Keep the spellings that are common words, or all if none is. This rules out `writting`."""
    return [*filter(is_common, spellings)] or [*spellings]


def inflections(word: str) -> Iterator[str]:
    """Yield what a word would be as each form of a regular verb or noun. Many are not words."""
    for stem in {word, *_possible_stems(word)}:
        if stem.endswith("y") and stem[-2:-1] not in "aeiou":
            yield from (stem, f"{stem[:-1]}ies", f"{stem[:-1]}ied", f"{stem}ing")
        else:
            plural, bare = "es" if stem.endswith(_SIBILANTS) else "s", stem.removesuffix("e")
            yield from (stem, stem + plural, f"{bare}ed", f"{bare}ing")


def article_for(following: str) -> str | None:
    """Return the `a` or `an` that goes before a word, or None if the word's sound is in doubt."""
    is_acronym = following[1:2].isupper()
    following = following.lower()
    if not following.isascii() or (is_acronym and following[0] in "fhlmnrsux"):
        return None
    if _VOWEL_SOUND.match(following):
        return "an"
    return "a" if _CONSONANT_SOUND.match(following) else None
