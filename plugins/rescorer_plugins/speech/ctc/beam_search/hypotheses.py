"""A hypothesis of the search, and how one more symbol changes its language scores."""

from typing import Any, NamedTuple

import numpy as np

from rescorer.decoding.tries import NO_NODE, ROOT, child
from rescorer.ngram.tables.recursion import advance, copy_state
from rescorer.ngram.words.hashing import chained
from rescorer.ngram.words.vocabulary import UNK
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper
from rescorer_plugins.speech.ctc.beam_search.alphabet import (
    CONTINUATION,
    GAP,
    LETTER,
    SPACE,
    UNSPACED,
    Spellings,
)
from rescorer_plugins.speech.ctc.beam_search.lexicon import NO_TOKEN, TokenTrie
from rescorer_plugins.speech.ctc.beam_search.phrases import Phrases, follow
from rescorer_plugins.speech.ctc.beam_search.spelling_model import WORD_START, SpellingModel, spell

BLANK = -1
# This is the log probability of the spelling of any unknown word that the user has listed.
_LISTED_SPELLING = -8.0
# Unknown words come in runs, as names do. Without this credit for one that follows another, the
# search would rather run two of them together than pay for both.
_UNKNOWN_AGAIN = 7.0

HYPOTHESIS = np.dtype(
    [
        ("acoustic", "<f8"),  # The log probability of all the alignments that were merged here.
        ("language", "<f8"),  # The weighted sum of all other scores, for the finished tokens.
        ("lookahead", "<f8"),  # An optimistic score for the unfinished token and phrase.
        ("strongest", "<f8"),  # The acoustic score of the alignments whose times are kept.
        ("spelling", "<f8"),  # The log probability of the spellings of the unknown words.
        ("text", "<u8"),  # A hash of the finished tokens.
        ("partial", "<u8"),  # A hash of the unfinished token, or 0 if that is empty.
        ("partial_spelling", "<f4"),
        ("letters", "<i4"),  # The context of the spelling model.
        ("node", "<i4"),  # The unfinished token's node in the trie, or NO_NODE if it has left that.
        ("phrase", "<i4"),  # The node of the automaton of phrases.
        ("boost", "<i4"),  # The size of the phrases that were found.
        ("length", "<i4"),  # The length of the n-gram state, which is a row of `histories`.
        ("kind", "<i4"),  # The kind of the last symbol.
        ("label", "<i4"),  # The label of the last frame, or BLANK.
        ("step", "<i4"),  # The last label's place in the trail, or -1.
        ("is_new", "<i4"),  # Whether this frame's label has yet to be put in the trail.
        ("sound_end", "<i4"),  # The end, in frames, of the last letter.
        ("earlier_end", "<i4"),  # The same, as it was before the last label.
    ],
    align=True,
)


class SearchWeights(NamedTuple):
    """The weights of the language scores, where the acoustic score has the weight 1."""

    lm: float
    oov: float
    length: float
    spelling: float
    boost: float


class Resources(NamedTuple):
    """The tables and weights that the search reads, apart from the n-grams."""

    labels: Spellings
    trie: TokenTrie
    speller: SpellingModel
    phrases: Phrases
    weights: SearchWeights


class Pool(NamedTuple):
    """Hypotheses, each with a row for its n-gram state."""

    hypotheses: Array
    histories: Array


@helper
def total(hypothesis: Any) -> Any:
    return hypothesis["acoustic"] + hypothesis["language"] + hypothesis["lookahead"]


@helper
def copy_hypothesis(pool: Pool, source: Any, target: Any) -> None:
    pool.hypotheses[target] = pool.hypotheses[source]
    copy_state(pool.histories[source], pool.hypotheses[source]["length"], pool.histories[target])


@helper
def read_token(resources: Resources, arrays: Any, pool: Pool, place: Any, token: Any) -> None:
    """Add the weighted log probability of a token, and move the n-gram state past it."""
    hypothesis, history = pool.hypotheses[place], pool.histories[place]
    matched, score = advance(arrays, history, np.int64(hypothesis["length"]), np.int64(token))
    hypothesis["length"] = min(matched, len(history))
    # Unlike max, this also floors the NaN that a damaged table may give.
    floored = score if score > LOG_PROBABILITY_FLOOR else LOG_PROBABILITY_FLOOR
    hypothesis["language"] += resources.weights.lm * floored


@helper
def end_token(resources: Resources, arrays: Any, pool: Pool, place: Any) -> None:
    """Score the unfinished token, which is not empty, and start a new one."""
    hypothesis, weights = pool.hypotheses[place], resources.weights
    node = hypothesis["node"]
    token = resources.trie.tokens[node] if node != NO_NODE else NO_TOKEN
    read_token(resources, arrays, pool, place, max(token, UNK))
    if token <= UNK:
        _, ending = spell(resources.speller, hypothesis["letters"], SPACE)
        spelling = _LISTED_SPELLING if token == UNK else hypothesis["partial_spelling"] + ending
        hypothesis["spelling"] += spelling
        hypothesis["language"] += weights.oov + weights.spelling * spelling
    hypothesis["text"] = chained(hypothesis["text"], hypothesis["partial"])
    was_unknown_word = token <= UNK and hypothesis["kind"] == GAP and not resources.trie.of_pieces
    hypothesis["partial"] = 0
    hypothesis["partial_spelling"] = _UNKNOWN_AGAIN if was_unknown_word else 0.0
    hypothesis["node"], hypothesis["letters"] = ROOT, WORD_START


@helper
def extend_token(resources: Resources, hypothesis: Any, symbol: Any) -> None:
    trie = resources.trie
    if hypothesis["node"] != NO_NODE:
        hypothesis["node"] = child(trie.symbols, trie.children, hypothesis["node"], symbol)
    hypothesis["letters"], score = spell(resources.speller, hypothesis["letters"], symbol)
    hypothesis["partial_spelling"] += score
    hypothesis["partial"] = chained(hypothesis["partial"], symbol)


@helper
def count_symbol(resources: Resources, hypothesis: Any, symbol: Any) -> None:
    """Add the scores that do not depend on tokens: for a new word, and for a finished phrase."""
    kind, weights = resources.labels.kinds[symbol], resources.weights
    if kind == UNSPACED or (kind == LETTER and hypothesis["kind"] != LETTER):
        hypothesis["language"] += weights.length
        if hypothesis["kind"] != GAP:  # Phrases have a space between words, written or not.
            _follow_phrases(resources, hypothesis, SPACE)
    if kind != CONTINUATION:
        hypothesis["kind"] = kind
    _follow_phrases(resources, hypothesis, symbol)


@helper
def _follow_phrases(resources: Resources, hypothesis: Any, symbol: Any) -> None:
    hypothesis["phrase"] = follow(resources.phrases, hypothesis["phrase"], symbol)
    found = resources.phrases.matches[hypothesis["phrase"]]
    hypothesis["boost"] += found
    hypothesis["language"] += resources.weights.boost * found


@helper
def set_lookahead(resources: Resources, hypothesis: Any) -> None:
    """Guess the unfinished token's score as that of the best token that it may become."""
    trie, weights, node = resources.trie, resources.weights, hypothesis["node"]
    spelling = hypothesis["partial_spelling"]
    if node != NO_NODE and trie.leads_to_listed[node]:
        spelling = max(spelling, _LISTED_SPELLING)
    lookahead = weights.lm * trie.unknown + weights.oov + weights.spelling * spelling
    if node != NO_NODE and trie.best[node] > -np.inf:
        lookahead = max(lookahead, weights.lm * trie.best[node])
    partial_boost = weights.boost * resources.phrases.progress[hypothesis["phrase"]]
    hypothesis["lookahead"] = partial_boost + (lookahead if hypothesis["partial"] else 0.0)


@helper
def read_label(
    resources: Resources, arrays: Any, pool: Pool, first: Any, limit: Any, label: Any
) -> Any:
    """Let the hypothesis at `first` read a label. Return the end of the places that it then fills.

    It branches wherever a token may end without a space, into places up to `limit`.
    """
    labels, trie, end = resources.labels, resources.trie, first + 1
    for position in range(labels.starts[label], labels.starts[label + 1]):
        symbol, last_kind = labels.symbols[position], pool.hypotheses[first]["kind"]
        if symbol == SPACE and last_kind == GAP:
            continue
        is_separator = symbol == SPACE and not trie.has_spaces
        kind = labels.kinds[symbol]
        may_end = trie.of_pieces or kind == UNSPACED or (last_kind == UNSPACED and kind == LETTER)
        for place in range(first, end):
            hypothesis = pool.hypotheses[place]
            count_symbol(resources, hypothesis, symbol)
            if hypothesis["partial"] and (is_separator or may_end):
                node = hypothesis["node"]
                may_go_on = not is_separator and node != NO_NODE and end < limit
                if may_go_on and child(trie.symbols, trie.children, node, symbol) != NO_NODE:
                    copy_hypothesis(pool, place, end)
                    extend_token(resources, pool.hypotheses[end], symbol)
                    end += 1
                end_token(resources, arrays, pool, place)
            if not is_separator:
                extend_token(resources, hypothesis, symbol)
    return end
