"""Looks up the n-grams that fit a pattern with wildcards."""

from typing import NamedTuple

import numpy as np

from rescorer.errors import RescorerError, check_count, quote
from rescorer.ngram.backoff_scorer import BackoffScorer
from rescorer.ngram.queries.gaps import tokens_between_gaps
from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS
from rescorer.runtime.arrays import Array, top_indices

_ANY = "*"
_OTHER_END = {MARKERS[BOS]: MARKERS[EOS], MARKERS[EOS]: MARKERS[BOS]}


class Match(NamedTuple):
    """An n-gram of the model that fits a pattern."""

    text: str
    log_probability: float
    """The log probability of the whole n-gram, by the chain rule."""
    conditional: float
    """The log probability of the last word read, given the others: the model's own entry."""


def search(model: BackoffScorer, pattern: str, top: int | None) -> list[Match]:
    """Return the `top` likeliest n-grams that fit a pattern, by extending them a word at a time."""
    check_count("The number of n-grams to show", top)
    tokens = _reading_order(model, _tokens(model, pattern))
    if not 1 <= len(tokens) <= model.order:
        raise RescorerError(
            f"{quote(pattern)} has {len(tokens)} tokens, and the n-grams of {model.name} have 1 to "
            f"{model.order}. Give a pattern of such a length, like 'university of *'."
        )
    model.verify()
    ids = model.vocabulary.find_texts(tokens)
    # These are the n-grams that fit the pattern so far: their entries, and their rows of words.
    entries = np.arange(len(model.vocabulary)) if tokens[0] == _ANY else ids[:1][ids[:1] >= 0]
    rows, conditional = entries[:, None], model.unigrams()[entries]
    joint = conditional if len(tokens) == 1 else np.where(entries == BOS, 0, conditional)
    for order in range(2, len(tokens) + 1):
        longer = model.tables.successors(order, entries)
        fits = (tokens[order - 1] == _ANY) | (longer.word == ids[order - 1])
        contexts, words, entries, conditional = (column[fits] for column in longer)
        rows, joint = np.column_stack([rows[contexts], words]), joint[contexts] + conditional
    return [
        Match(
            " ".join(_reading_order(model, model.vocabulary.texts(rows[i]))),
            float(joint[i]),
            float(conditional[i]),
        )
        for i in _likeliest(joint, rows, top)
    ]


def _likeliest(scores: Array, rows: Array, top: int | None) -> Array:
    """Like `top_indices`, but break ties by word ids, so that every form of the tables agrees."""
    best = top_indices(scores, top)
    contenders = np.flatnonzero(scores >= scores[best].min(initial=np.inf))
    ranking = np.lexsort((*rows[contenders].T[::-1], -scores[contenders]))
    return contenders[ranking[: len(best)]]


def _tokens(model: BackoffScorer, pattern: str) -> list[str]:
    """Tokenize a pattern, and keep each wildcard as a token of its own."""
    pieces = tokens_between_gaps(model.tokenizer, pattern.strip().split(_ANY))
    return [token for piece in pieces for token in (_ANY, *piece)][1:]


def _reading_order(model: BackoffScorer, tokens: list[str]) -> list[str]:
    """Convert tokens from the text's order to the model's reading order, or back again."""
    return [_OTHER_END.get(t, t) for t in reversed(tokens)] if model.backward else tokens
