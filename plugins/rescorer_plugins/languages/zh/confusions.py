"""The characters that may be typed for each other: by sound, and by shape."""

from collections.abc import Callable, Iterable

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from rescorer.plugin_api import Array
from rescorer.runtime.extras import require
from rescorer_plugins.languages.zh.readings import Readings, fuzzy, simplified

PAIR = np.dtype(
    [
        ("typed", "<i4"),
        ("meant", "<i4"),
        ("same_pinyin", "?"),
        ("same_tone", "?"),
        ("fuzzy_pinyin", "?"),
        ("near_pinyin", "?"),  # The syllables are one edit apart.
        ("same_shape", "?"),  # The characters have the same four-corner code.
    ]
)
# Only this many of the commonest characters are offered as what was meant, and fewer still where
# the pinyin is merely near.
_MEANT, _MEANT_BY_NEAR_PINYIN = 4_500, 1_500
_LEAST_READING = -3.0  # A reading whose log weight is not above this is too rare to count.


def similar_characters(readings: Readings, frequencies: Array) -> Array:
    """Return a `PAIR` record for each two simplified characters that sound or look alike."""
    characters = sorted(simplified(), key=lambda character: -frequencies[ord(character)])
    toned = [
        [s for s, score in readings.characters[c].items() if score > _LEAST_READING]
        for c in characters
    ]
    plain = [[syllable[:-1] for syllable in each] for each in toned]
    syllables = sorted({syllable for each in plain for syllable in each})
    distances = cdist(syllables, syllables, scorer=OSA.distance)
    near = {s: np.array(syllables)[row == 1] for s, row in zip(syllables, distances, strict=True)}
    corners = require("four_corner_method", "zh").FourCornerMethod()
    same, alike = _related(plain), _related(plain, fuzzy)
    columns = {
        "same_pinyin": same,
        "same_tone": _related(toned),
        "fuzzy_pinyin": alike & ~same,
        "near_pinyin": _related(plain, near.__getitem__) & ~(same | alike),
        "same_shape": _related([[corners.query(c, c)[:4]] for c in characters]),
    }
    offered = same | alike | columns["same_shape"]
    offered[:, :_MEANT_BY_NEAR_PINYIN] |= columns["near_pinyin"][:, :_MEANT_BY_NEAR_PINYIN]
    np.fill_diagonal(offered, False)
    typed, meant = places = np.nonzero(offered)
    codes, pairs = np.array([*map(ord, characters)]), np.zeros(len(typed), PAIR)
    pairs["typed"], pairs["meant"] = codes[typed], codes[meant]
    for name, column in columns.items():
        pairs[name] = column[places]
    return pairs


def _related(keys: list[list[str]], alike: Callable[[str], Iterable[str]] = lambda s: [s]) -> Array:
    """Return a matrix of whether each typed character is related to each meant one.

    `keys` has each character's keys, such as its syllables, and `alike` lists the keys that match a
    key. Two characters are related if any of their keys match.
    """
    owners: dict[str, list[int]] = {}
    for number, each in enumerate(keys[:_MEANT]):
        for key in each:
            owners.setdefault(key, []).append(number)
    related = np.zeros((len(keys), _MEANT), bool)
    matching = {
        key: np.array([n for other in alike(key) for n in owners.get(other, ())], np.int64)
        for key in {key for each in keys for key in each}
    }
    for row, each in zip(related, keys, strict=True):
        for key in each:
            row[matching[key]] = True
    return related
