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

_DECISIVE = math.log(9)  # With lower odds than this, singular and plural are both plausible.
_CERTAIN = math.log(999)


def with_plural_possessives(found: Candidates, layout: Layout, lexicon: Lexicon) -> Candidates:
    """Duplicate each candidate that turns a plural into a singular possessive.

    The copy comes next, stands for the plural possessive, and has the feature `plural_possessive`.
    """
    typed, columns = lexicon.entries[layout.numbers[found.owners]], found.columns
    # A possessive may be spelled differently from the plural, as company's and companies are.
    sounds_alike = columns["apostrophe_possessive"] | columns["homophone"]
    is_possessive = sounds_alike & typed["listed"] & ~typed["name"] & ~columns["confusion"]
    for row in np.flatnonzero(is_possessive).tolist():
        meant, word = lexicon.words[found.first[row]], layout.words[found.owners[row]]
        noun = meant.removesuffix("'s")
        is_possessive[row] = noun != meant and word in lexicon.orthography.plurals(noun)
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

    `possessive_number` is the log probability of the grammatical number that a possessive has.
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
    # Counts are sparse, so take the odds nearer to 0, or 0 if the two histories disagree.
    odds = np.median([*by_history, np.zeros(len(nodes))], axis=0) * (layout.ids[nodes] != UNK)
    is_plural_after = lexicon.orthography.is_plural_after
    for n, node in enumerate(nodes):
        if (determiner := layout.clause_before(node, 1)) in is_plural_after:
            odds[n] = _CERTAIN if is_plural_after[determiner] else -_CERTAIN
    return odds
