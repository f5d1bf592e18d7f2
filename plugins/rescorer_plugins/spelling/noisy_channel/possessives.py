"""Offers `teachers'` wherever `teacher's` is a candidate for `teachers`, and chooses between them.

Models know few plural possessives. So the singular one stands for both in the lattice, and the two
share its probability as `teacher` and `teachers` do after the same words.
"""

import math

import numpy as np

from rescorer.ngram.model import NgramModel
from rescorer.ngram.words.vocabulary import UNK
from rescorer.runtime.arrays import Array
from rescorer_plugins.spelling.noisy_channel.candidates import Candidates
from rescorer_plugins.spelling.noisy_channel.layout import Layout
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon
from rescorer_plugins.spelling.noisy_channel.phrases import phrase_scores

_DECISIVE = math.log(9)  # The text decides if it makes one number this many times as likely.
_CERTAIN = math.log(999)


def with_plural_possessives(found: Candidates, layout: Layout, lexicon: Lexicon) -> Candidates:
    """Follow each singular possessive of a typed plural with a copy that stands for the plural's.

    The copy has the feature `plural_possessive`.
    """
    typed, columns = lexicon.entries[layout.numbers[found.owners]], found.columns
    sounds_alike = columns["apostrophe_possessive"] | columns["homophone"]  # As company's does.
    is_possessive = sounds_alike & typed["listed"] & ~typed["name"] & ~columns["confusion"]
    for row in np.flatnonzero(is_possessive).tolist():
        meant, word = lexicon.words[found.first[row]], layout.words[found.owners[row]]
        is_possessive[row] = meant.endswith("'s") and word in lexicon.orthography.plurals(
            meant[:-2]
        )
    rows = np.repeat(np.arange(len(is_possessive)), 1 + is_possessive)
    found = found.select(rows)
    found.columns["plural_possessive"] = np.diff(rows, prepend=-1) == 0
    return found


def number_features(
    found: Candidates,
    rows: Array,
    nodes: Array,
    layout: Layout,
    lexicon: Lexicon,
    model: NgramModel,
) -> dict[str, Array]:
    """Describe the edits that put the candidates `rows` at `nodes`.

    `possessive_number` is the log share of a possessive's number, singular or plural.
    """
    shares, undecided = np.zeros(len(rows)), np.zeros(len(rows), bool)
    plurals = np.flatnonzero(found.columns["plural_possessive"][rows])
    if len(plurals):
        nouns = [word.removesuffix("'s") for word in lexicon.words[found.first[rows[plurals]]]]
        odds = _plural_odds(nouns, nodes[plurals].tolist(), layout, lexicon, model)
        shares[plurals - 1], shares[plurals] = -np.logaddexp(0, odds), -np.logaddexp(0, -odds)
        undecided[plurals - 1] = undecided[plurals] = np.abs(odds) < _DECISIVE
    return {"possessive_number": shares, "possessive_undecided": undecided}


def _plural_odds(
    nouns: list[str], nodes: list[int], layout: Layout, lexicon: Lexicon, model: NgramModel
) -> Array:
    """Return the log odds of the plural at each node against its noun, by the words before it."""
    phrases = [
        f"{layout.clause_before(node, history)} {word}"
        for history in (1, 2)
        for node, noun in zip(nodes, nouns, strict=True)
        for word in (noun, layout.keys[node])
    ]
    by_history = np.diff(phrase_scores(model, phrases).reshape(2, -1, 2))[..., 0]
    # The counts are few, so the two histories must agree, and the weaker one is taken.
    odds = np.median([*by_history, np.zeros(len(nodes))], axis=0) * (layout.ids[nodes] != UNK)
    is_plural_after = lexicon.orthography.is_plural_after
    for n, node in enumerate(nodes):
        if (determiner := layout.clause_before(node, 1)) in is_plural_after:
            odds[n] = _CERTAIN if is_plural_after[determiner] else -_CERTAIN
    return odds
