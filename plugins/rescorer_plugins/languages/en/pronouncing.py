"""The sounds of English words, from CMUdict or by rules, and the words that are not names."""

import lzma
import re
from collections import defaultdict
from functools import cache

from rescorer_plugins.languages.en.dictionaries import BRITISH, PRONUNCIATIONS, dictionary_words

_IPA = dict(
    pair.split(":")
    for pair in """
    AA:ɑ AE:æ AH:ə AO:ɔ AW:aʊ AY:aɪ B:b CH:ʧ D:d DH:ð EH:ɛ ER:ər EY:e F:f G:g HH:h IH:ɪ IY:i JH:ʤ
    K:k L:l M:m N:n NG:ŋ OW:o OY:ɔɪ P:p R:r S:s SH:ʃ T:t TH:θ UH:ʊ UW:u V:v W:w Y:j Z:z ZH:ʒ
    """.split()
)
_BEFORE_SILENT_E = "(?=[^aeiouwxy]es?$)"
# At each place, the first rule that matches gives the sounds. Other letters stand for themselves.
_RULES = [
    rule.split(":")
    for rule in rf"""
    ^kn:n ^wr:r ^ps:s ^x:z ^mc:mək tch:ʧ sch:ʃ ch(?=[lnr]):k ch:ʧ sh:ʃ ph:f th:θ wh:w ck:k qu:kw q:k
    x:ks dg(?=e):ʤ igh:aɪ (?<=[aeiou])gh: gh:g ng(?![eiy]):ŋ [st]ion:ʃən [ct]i(?=a):ʃ s?c(?=[eiy]):s
    c:k g(?=[eiy]):ʤ j:ʤ (?<=[aeiou])h(?![aeiouy]): (?<=[aeiou])s(?=[aeiou]):z (?<=[bdglmnr])s$:z
    ee:i ea:i ie:i oo:u ou:u ew:u eu:u ue:u oa:o oe:o ow:o a[uw]:ɔ a[iy]:e ey$:i e[iy]:e o[iy]:ɔɪ
    [eiu]r(?![aeiouyr]):ər ar(?![aeiouyr]):ɑr or:ɔr (?<=[^aeiou])le$:əl (?<=..[^aeiou])e(?=s?$):
    a{_BEFORE_SILENT_E}:e e{_BEFORE_SILENT_E}:i [iy]{_BEFORE_SILENT_E}:aɪ o{_BEFORE_SILENT_E}:o
    u(?=[^aeiou][aeiouy]|$):u o(?=[^aeiou][aeiouy]|$):o y(?=[aeiou]):j [iy](?=[aeiou]|$):i a$:ə
    a:æ e:ɛ [iy]:ɪ o:ɑ u:ə ':
    """.split()
]
_RULE = re.compile("|".join(f"({pattern})" for pattern, _ in _RULES))
_DOUBLED = re.compile(r"([^aeiou])\1")
_LONGEST_ACRONYM, _SHORTEST_PART = 4, 4


def pronunciations(word: str) -> list[str]:
    """A short word that CMUdict lacks may be an acronym, which is read letter by letter."""
    lower = word.lower()
    if listed := _listed(lower):
        return listed[::-1] if word == "A" else listed
    said = _compound(lower) or _RULE.sub(lambda m: _RULES[(m.lastindex or 0) - 1][1], lower)
    said = _DOUBLED.sub(r"\1", said)
    if len(word) > _LONGEST_ACRONYM:
        return [said]
    spelled = "".join(sounds for letter in lower for sounds in _listed(letter)[-1:])
    if not re.search("[aeiouy]", lower):
        return [spelled or said]
    return [spelled, said] if word.isupper() else [said, spelled]


@cache
def ordinary_words() -> frozenset[str]:
    return frozenset([*filter(str.islower, dictionary_words()), *BRITISH])


def _compound(word: str) -> str:
    """Return the sounds of two listed words that make up this one, if there are such words."""
    for cut in range(len(word) - _SHORTEST_PART, _SHORTEST_PART - 1, -1):
        if (first := _listed(word[:cut])) and (second := _listed(word[cut:])):
            return first[0] + second[0]
    return ""


def _listed(word: str) -> list[str]:
    return ["".join(map(_IPA.__getitem__, each.split())) for each in _cmudict().get(word, ())]


@cache
def _cmudict() -> dict[str, tuple[str, ...]]:
    entries: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for line in lzma.decompress(PRONUNCIATIONS.read_bytes()).decode().splitlines():
        word, _, phones = line.partition(" ")
        entries[word.partition("(")[0]] += (phones.partition("#")[0],)
    return entries
