"""Puts errors into clean text, for synthetic test sets.

The errors are not drawn from the corrector's error model, since that would flatter the corrector.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice
from random import Random

from rescorer_plugins.languages.en import dictionaries

_WORD = re.compile(r"(?<!\S)[^\W\d_]+(?:'[^\W\d_]+)?(?=[.,;:!?]?(?!\S))")
_KEYBOARD = " qwertyuiop asdfghjkl zxcvbnm "
_COMMON_WORDS = 5_000


def with_typos(sentences: Sequence[str], random: Random) -> list[str]:
    """Drop a letter in each sentence, double it, swap it with the next, or hit a key beside it."""

    def typos(word: str) -> list[str]:
        if len(word) < 3:
            return []
        place = random.randrange(len(word) - 1)
        before, letter, after = word[:place], word[place], word[place + 1 :]
        key = _KEYBOARD.find(letter)
        beside = (_KEYBOARD[key - 1] + _KEYBOARD[key + 1]).strip() if key > 0 else letter
        middles = "", letter * 2, random.choice(beside)
        forms = [*(before + m + after for m in middles), before + after[0] + letter + after[1:]]
        return [form for form in forms if form != word]

    return [_replaced(sentence, typos, random) for sentence in sentences]


def with_homophones(sentences: Sequence[str], random: Random) -> list[str]:
    """Replace a word in each sentence with a common homophone, or a word often confused with it."""
    common = {*islice(dictionaries.frequencies(), _COMMON_WORDS)}
    alike = defaultdict[str, set[str]](set)
    sets = ([w for w in words if w in common] for words in dictionaries.pronunciations().values())
    for words in (*sets, *dictionaries.CONFUSIONS):
        for word in words:
            alike[word] |= {other for other in words if other != word and len(other) > 1}
    return [_replaced(sentence, lambda word: sorted(alike[word]), random) for sentence in sentences]


def _replaced(sentence: str, forms_of: Callable[[str], list[str]], random: Random) -> str:
    """Replace one lower-case word, chosen at random, with one of its wrong forms."""
    words = (match for match in _WORD.finditer(sentence) if match[0].islower())
    if not (places := [(match, forms) for match in words if (forms := forms_of(match[0]))]):
        return sentence
    match, forms = random.choice(places)
    return sentence[: match.start()] + random.choice(forms) + sentence[match.end() :]
