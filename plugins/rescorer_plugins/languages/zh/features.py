"""The features of an edit that come from its characters, and from the grammar around it."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from rescorer.plugin_api import Array
from rescorer_plugins.languages.zh.characters import character_gains
from rescorer_plugins.languages.zh.dictionary import codes_of
from rescorer_plugins.languages.zh.grammar import (
    FUNCTION_WORDS,
    PARTICLES,
    REACH,
    ZAI,
    Context,
    grammar_classifier,
)
from rescorer_plugins.languages.zh.layout import ChineseLayout
from rescorer_plugins.languages.zh.segmentation import Segmentation

# Within each set, usage varies among writers, or only the meaning tells which is right.
_INTERCHANGEABLE = "他她它", "做作", "象像"


def character_features(
    layout: ChineseLayout, nodes: Array, first: Array, second: Array, weights: Mapping[str, float]
) -> dict[str, Array]:
    """Describe the edits that put `first` at their nodes, and `second` next unless that is 0."""
    codes = np.append(layout.symbols[layout.types] * layout.han, 0)
    before, typed, after = codes[nodes - 1], codes[nodes], codes[nodes + 1]

    def pair_count(middle: Array, following: Array) -> Array:
        pairs = (before, middle), (middle, following)
        return np.maximum(*(layout.counts_in_sentence(nodes, *pair) for pair in pairs))

    is_used = weights["characters"] and len(nodes)  # The model is slow to load.
    gains = character_gains(layout, nodes, first, second) if is_used else np.zeros(len(nodes))
    alike = [_both_among(typed, first, each) for each in _INTERCHANGEABLE]
    return {
        "characters": gains,
        "interchangeable": np.any(alike, axis=0),
        "technical": layout.in_technical_line()[nodes],
        # A writer seldom makes one slip twice in a sentence, and often has the right form in it.
        "character_repeated": layout.counts_in_sentence(nodes, typed) > 1,
        "pair_repeated": pair_count(typed, after) > 1,
        "to_character_in_text": layout.counts_in_sentence(nodes, first) > 0,
        "to_pair_in_text": pair_count(first, np.where(second, second, after)) > 0,
    }


def grammar_features(
    layout: ChineseLayout, cut: Segmentation, nodes: Array, meant: Array, allowed: Array
) -> dict[str, Array]:
    """Return the features of the `allowed` edits that put one function word for another.

    Writers put 的 for the other particles all the time. They seldom do the reverse, and 地 and 得
    are also words of their own, except between an adjective and a noun.
    """
    codes = layout.symbols[layout.types]
    # The dictionary has words such as 悄悄的, whose particle is as free to change as a lone one.
    ends_double = layout.among(PARTICLES)
    ends_double[:2] = False
    ends_double[2:] &= (codes[:-2] == codes[1:-1]) & (cut.words[:-2] == cut.words[2:])
    starts = np.union1d(cut.starts(), np.flatnonzero(ends_double))
    is_alone = np.isin(nodes, starts) & np.isin(nodes + 1, np.append(starts, len(codes)))
    is_particle, is_zai = (
        allowed & is_alone & _both_among(codes[nodes], meant, each) for each in (PARTICLES, ZAI)
    )
    odds, is_attribute = np.zeros(len(nodes)), np.zeros(len(nodes), bool)
    if (chosen := is_particle | is_zai).any():
        places, which = np.unique(nodes[chosen], return_inverse=True)
        classifier, contexts = grammar_classifier(), _contexts(layout, starts, places)
        scores = classifier.scores(contexts)
        old, new = (_numbers(each[chosen]) for each in (codes[nodes], meant))
        odds[chosen] = scores[which, new] - scores[which, old]
        is_attribute[chosen] = np.array([*map(classifier.is_attribute, contexts)])[which]
    is_usual = layout.among("的在")[nodes]
    return {
        "particle_odds": odds * is_particle,
        "particle_typed_usual": is_particle & is_usual,
        "particle_typed_unusual": is_particle & ~is_usual,
        "particle_of_attribute": is_attribute & (meant == ord("的")),
        "zai_odds": odds * is_zai,
        "zai_typed_usual": is_zai & is_usual,
        "zai_typed_unusual": is_zai & ~is_usual,
    }


def _both_among(typed: Array, meant: Array, characters: str) -> Array:
    return np.isin(typed, codes_of(characters)) & np.isin(meant, codes_of(characters))


def _numbers(codes: Array) -> list[int]:
    return [FUNCTION_WORDS.index(chr(code)) for code in codes.tolist()]


def _contexts(layout: ChineseLayout, starts: Array, places: Array) -> list[Context]:
    """Return the context of each of some tokens, within its sentence. Words begin at `starts`."""
    tokens = [layout.texts[n] for n in layout.types.tolist()]
    words = ["".join(tokens[a:b]) for a, b in pairwise([*starts.tolist(), len(tokens)])]
    sentences, middles = starts.searchsorted(layout.sentences), starts.searchsorted(places)
    firsts = np.maximum(middles - REACH, sentences[layout.sentence[places]])
    lasts = np.minimum(middles + 1 + REACH, sentences[layout.sentence[places] + 1])
    spans = np.column_stack([firsts, middles, lasts]).tolist()
    return [(words[first:n], words[n + 1 : last]) for first, n, last in spans]
