"""Describes the words that no dictionary lists, for a check that has no context for them."""

from collections import defaultdict
from collections.abc import Sequence, Set

import numpy as np

from rescorer.ngram.words.vocabulary import UNK
from rescorer_plugins.spelling.correction.contracts import UnknownWord
from rescorer_plugins.spelling.noisy_channel.deletion_index import Spelled
from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel, edit_distances
from rescorer_plugins.spelling.noisy_channel.letters import oddness
from rescorer_plugins.spelling.noisy_channel.lexicon import RAREST, Lexicon
from rescorer_plugins.spelling.noisy_channel.pairs import packed, unpacked

_MOST_NEIGHBOURS = 4
_SHORTEST_PART, _SHORTEST_BASE = 3, 5
_COMMON_PART = RAREST + 5  # Each part of a compound has a log frequency above this.


def unknown_words(
    words: Sequence[str], lexicon: Lexicon, error_model: ErrorModel, own: Set[str]
) -> dict[str, UnknownWord]:
    """`own` has the user's words, whose inflections are right too."""
    rules = lexicon.orthography
    listed = lexicon.entries["listed"][np.array([*map(lexicon.look_up, words)], int)].tolist()
    unknown = [
        word
        for word, is_listed in zip(words, listed, strict=True)
        if not (is_listed or rules.is_term(word) or (own and not own.isdisjoint(rules.stems(word))))
    ]
    if not unknown:
        return {}
    spelled = Spelled.of(unknown)
    neighbours = _neighbours(unknown, spelled, lexicon, error_model)
    entries = lexicon.entries[[*map(lexicon.look_up, unknown)]]
    columns = {
        "oddness": oddness(spelled, lexicon.letter_costs).round(2).tolist(),
        "in_model": (entries["id"] != UNK).tolist(),
        "spoken": entries["spoken"].tolist(),
        "rare": [*map(rules.is_rare, unknown)],
        "derived": [_is_derived(word, lexicon) for word in unknown],
        "plainly_derived": [_is_plainly_derived(word, lexicon) for word in unknown],
        "compound": [_is_compound(word, lexicon) for word in unknown],
    }
    return {
        word: UnknownWord(neighbours[n], {k: float(v[n]) for k, v in columns.items() if v[n]})
        for n, word in enumerate(unknown)
    }


def _neighbours(
    words: list[str], spelled: Spelled, lexicon: Lexicon, error_model: ErrorModel
) -> dict[int, list[tuple[str, float, float]]]:
    """Find the listed words one slip away from each word, best first."""
    asked, found = unpacked(np.unique(packed(*lexicon.near("one_edit", words, 1))))
    is_near = edit_distances(np.array(words, object)[asked], lexicon.words[found], 1) == 1
    is_near &= lexicon.entries["listed"][found]
    asked, found = asked[is_near], found[is_near]
    costs = error_model.costs(lexicon.spelled, found, spelled, asked).astype(float)
    frequencies = lexicon.entries["frequency"][found].astype(float) - RAREST
    rows = zip(
        lexicon.words[found], costs.round(2).tolist(), frequencies.round(2).tolist(), strict=True
    )
    neighbours = defaultdict[int, list[tuple[str, float, float]]](list)
    for number, row in sorted(
        zip(asked.tolist(), rows, strict=True), key=lambda x: x[1][1] - x[1][2]
    ):
        if len(neighbours[number]) < _MOST_NEIGHBOURS and row[0].isalpha():
            neighbours[number].append(row)
    return neighbours


def _is_derived(word: str, lexicon: Lexicon, affixes: int = 3) -> bool:
    """Say whether a word is a common one with up to so many affixes, all rightly joined."""
    rules = lexicon.orthography
    return affixes > 0 and any(
        _is_ordinary(base, lexicon)
        or rules.is_term(base)
        or rules.is_rare(base)
        or _is_derived(base, lexicon, affixes - 1)
        for base in rules.bases(word)
    )


def _is_plainly_derived(word: str, lexicon: Lexicon) -> bool:
    """Say whether a word is a long one with a single affix, and perhaps an inflection.

    Many a typo can be cut into several affixes and a short word by chance, as `un-de-fiend` can.
    """
    rules = lexicon.orthography
    return any(
        len(base) >= _SHORTEST_BASE and (_is_ordinary(base, lexicon) or rules.is_term(base))
        for form in (word, *rules.stems(word))
        for base in {*rules.bases(form)} - {*rules.stems(form)}
    )


def _is_compound(word: str, lexicon: Lexicon) -> bool:
    def is_part(part: str) -> bool:
        entry = lexicon.numbers.get(part, -1)
        return entry >= 0 and lexicon.entries["frequency"][entry] > _COMMON_PART

    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
    return any(is_part(word[:cut]) and is_part(word[cut:]) for cut in cuts)


def _is_ordinary(word: str, lexicon: Lexicon) -> bool:
    entry = lexicon.entries[lexicon.numbers[word]] if word in lexicon.numbers else None
    return entry is not None and bool(entry["listed"] and not entry["name"])
