"""How characters and words are read, from the data of pypinyin."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from pathlib import Path

import msgspec

from rescorer.runtime.extras import package_folder

Reading = tuple[str, ...]
"""Syllables such as `lv4`. The neutral tone is 5."""

TONE_MARKS = "\u0304\u0301\u030c\u0300"
# The sounds that many speakers do not tell apart, as input methods offer them.
_FUZZY = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^([zcs])h", r"\1"),
        (r"^([zcs])(?!h)", r"\1h"),
        ("^n", "l"),
        ("^l", "n"),
        ("^f", "h"),
        ("^h", "f"),
        ("ng$", "n"),
        ("n$", "ng"),
    ]
]
_PARTICLES = "de5", "dei3"
_NOT_AS_PARTICLE = -4.0
_UNSEEN_SHARE = 0.002  # A reading that no word has gets this weight.
_LEAST_SHARE = 0.1  # A word that pypinyin lacks is tried only with readings above this weight.


def source_files() -> list[Path]:
    return [
        package_folder("pypinyin", "zh") / f"{name}_dict.json" for name in ("pinyin", "phrases")
    ]


@cache
def simplified() -> str:
    """Return the 6,763 characters of GB 2312."""
    cells = (bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    return "".join(cell.decode("gb2312", "ignore") for cell in cells)


def fuzzy(syllable: str) -> set[str]:
    """Return the syllables that a toneless one becomes with a similar initial, final, or both."""
    forms = {syllable} | {rule.sub(new, syllable) for rule, new in _FUZZY[:-2]}
    forms |= {rule.sub(new, form) for form in forms for rule, new in _FUZZY[-2:]}
    return forms - {syllable}


@cache
def _numbered(syllable: str) -> str:
    """Rewrite a syllable that has a tone mark with a tone number, as `lv4` for `lǜ`."""
    letters = unicodedata.normalize("NFD", syllable).replace("u\u0308", "v")
    tone = next((n for n, mark in enumerate(TONE_MARKS, 1) if mark in letters), 5)
    plain = re.sub("[^a-z]", "", letters)
    return ("en" if plain in ("n", "ng") else plain) + str(tone)  # 嗯 is read n, but typed en.


class Readings:
    def __init__(self, frequencies: Mapping[str, float]) -> None:
        """A character's readings are weighted by the frequencies of the words that have them."""
        characters, phrases = (msgspec.json.decode(path.read_bytes()) for path in source_files())
        self._phrases = {
            word: [*product(*([*map(_numbered, each)] for each in syllables))]
            for word, syllables in phrases.items()
        }
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for word, readings in self._phrases.items():
            for character, syllable in zip(word, readings[0], strict=False):
                uses[character][syllable] += frequencies.get(word, 1e-9)  # type: ignore[assignment]
        self.characters: dict[str, dict[str, float]] = {}
        """For each character, the log weight of each of its readings. The usual one has 0."""
        for code, text in characters.items():
            used, listed = uses[chr(int(code))], [*map(_numbered, text.split(","))]
            most = max(used.values(), default=1)
            shares = {s: max(used[s] / most, _UNSEEN_SHARE) for s in listed}
            # Particles such as 地 and 得 are common, though few words have them.
            shares |= dict.fromkeys([listed[0], *(s for s in listed if s in _PARTICLES)], 1.0)
            self.characters[chr(int(code))] = {
                s: math.log(share) for s, share in shares.items() if re.search("[aeiouv]", s)
            }
        self.likely = {
            character: [s for s, score in each.items() if score > math.log(_LEAST_SHARE)][:2]
            for character, each in self.characters.items()
        }
        """The one or two readings of each character that are tried in an unlisted word."""

    def is_listed(self, word: str) -> bool:
        """Say whether a word has readings of its own, and not just those of its characters."""
        return len(word) == 1 or word in self._phrases

    def of(self, word: str) -> Iterator[tuple[Reading, float]]:
        """Yield each reading of a word, with its log weight."""
        if len(word) == 1:
            readings = self.characters.get(word, {})
            # A particle such as 呢 has its other readings in longer words, and seldom alone.
            is_particle = next(iter(readings), "").endswith("5")
            for n, (syllable, score) in enumerate(readings.items()):
                yield (syllable,), score + (_NOT_AS_PARTICLE if is_particle and n > 0 else 0.0)
        elif word in self._phrases:
            yield from ((reading, 0.0) for reading in self._phrases[word])
        else:
            for reading in product(*(self.likely.get(character, ()) for character in word)):
                scores = (self.characters[c][s] for c, s in zip(word, reading, strict=True))
                yield reading, sum(scores)
