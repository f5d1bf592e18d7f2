"""The sounds of Chinese characters, from their pinyin, and the words that are not names."""

import re
from functools import cache

from rescorer.plugins.languages import find_language
from rescorer_plugins.languages.zh.jieba_words import word_counts, word_tags
from rescorer_plugins.languages.zh.readings import Readings

# The first rule that matches gives the sounds. The other letters of pinyin stand for themselves.
_RULES = [
    rule.split(":")
    for rule in """
    zh:ʣ ch:ʦ sh:ʂ z:z c:ʦ j:ʤ q:ʧ x:ʃ ng:ŋ yi:i wu:u yu:y y:i (?<=[jqx])u:y v:y (?<=[iuv])e:ɛ
    e(?=i):e e:ə 1:˥ 2:˦ 3:˨ 4:˩ 5:˧
    """.split()
]
_RULE = re.compile("|".join(f"({pattern})" for pattern, _ in _RULES))
_PERSON = "nr"  # The places and firms in jieba's dictionary are as well known as its other words.


def pronunciations(word: str) -> list[str]:
    """Return the readings of a character. A word in Latin letters is read as English."""
    if word.isascii():
        return [*find_language("en").pronunciations(word)]
    readings = _readings().characters.get(word, {})
    return [
        _RULE.sub(lambda match: _RULES[(match.lastindex or 0) - 1][1], syllable)
        for syllable in sorted(readings, key=readings.__getitem__, reverse=True)
    ]


@cache
def ordinary_words() -> frozenset[str]:
    words = {word for word, tag in word_tags().items() if not tag.startswith(_PERSON)}
    return frozenset([*words, *find_language("en").ordinary_words()])


@cache
def _readings() -> Readings:
    return Readings(word_counts())
