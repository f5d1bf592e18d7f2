"""How English makes new words from known ones, as in `refetch`, `shardable` and `archaeal`."""

import re
from collections.abc import Iterator

from rescorer_plugins.languages.en.word_forms import stems

# The second half of these are the combining forms of science.
_PREFIX = re.compile(
    """re|un|de|non|pre|post|sub|super|anti|over|under|inter|intra|multi|auto|co|mis|dis|semi|mono
    |bi|tri|poly|hyper|hypo|meta|micro|macro|nano|mega|pseudo|quasi|ultra|infra|trans|iso|hetero
    |homo|bio|geo|neuro|electro|thermo|photo|hydro|astro|cyto|phylo|spatio|eigen""",
    re.VERBOSE,
)
_SHORTEST_BASE = 3
# Each ending, with what its base may end in. A base keeps its spelling before a consonant.
_ENDINGS = {
    **dict.fromkeys(["ness", "less", "wise", "like", "ful", "ship", "hood"], ("",)),
    **dict.fromkeys(["able", "ize", "ise", "ify", "ism", "ist", "al", "ish"], ("", "e")),
    "ly": ("",),
    "iness": ("y",),
    "iable": ("y",),
    "ability": ("able",),
    "ably": ("able",),
    "ization": ("ize", ""),
    "isation": ("ise", ""),
    "ification": ("ify",),
    "ation": ("ate",),
    "ator": ("ate",),
    "ically": ("ic",),
    "ivity": ("ive",),
    "ality": ("al",),
    "ic": ("y", "e", ""),
}
# `basicly`, `probablely` and `managable` are no derivations, and nor is an ending after a final e.
_MISJOINED = re.compile(r"(?:ic|[^aeiou]le)ly$|[^cg]eable$|[aeiou][cg]able$|e(?:ize|ise|ify|ic)$")


def bases(word: str) -> Iterator[str]:
    """Yield what is left of a word without each of the affixes that it may have."""
    yield from stems(word)
    for length in range(2, len(word) - _SHORTEST_BASE):
        if _PREFIX.fullmatch(word, 0, length):
            yield word[length:]
    for ending, replacements in () if _MISJOINED.search(word) else _ENDINGS.items():
        if word.endswith(ending) and len(base := word.removesuffix(ending)) >= _SHORTEST_BASE:
            yield from (base + each for each in replacements)
