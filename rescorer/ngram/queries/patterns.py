"""Looks up the n-grams that fit a pattern with wildcards."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rescorer.errors import RescorerError, check_count, quote
from rescorer.ngram.queries.gaps import tokens_between_gaps
from rescorer.ngram.tables.hashed import split_keys
from rescorer.ngram.words.string_index import pack
from rescorer.ngram.words.vocabulary import BOS, EOS, MARKERS
from rescorer.runtime.arrays import top_indices

if TYPE_CHECKING:
    from rescorer.ngram.model import NgramModel

_ANY = "*"
_OTHER_END = {MARKERS[BOS]: MARKERS[EOS], MARKERS[EOS]: MARKERS[BOS]}


class Match(NamedTuple):
    text: str
    log_probability: float
    """Of the whole n-gram, by the chain rule."""
    conditional: float
    """The log probability of the last word read, given the others: the model's own entry."""


def search(model: "NgramModel", pattern: str, top: int | None) -> list[Match]:
    check_count("The number of n-grams to show", top)
    tokens = _reading_order(model, _tokens(model, pattern))
    if not 1 <= len(tokens) <= model.order:
        raise RescorerError(
            f"{quote(pattern)} has {len(tokens)} tokens, and the n-grams of {model.name} have 1 to "
            f"{model.order}. Give a pattern of such a length, like 'university of *'."
        )
    model.verify()
    ids = model.vocabulary.find(*pack([token.encode(errors="replace") for token in tokens]))
    # The entries of this order that fit so far, by slot.
    slots = np.arange(len(model.vocabulary)) if tokens[0] == _ANY else ids[:1][ids[:1] >= 0]
    rows = slots[:, None]
    last = model.tables.table(1)["log_probability"][slots]
    joint = last if len(tokens) == 1 else np.where(slots == BOS, 0, last)
    for order in range(2, len(tokens) + 1):
        table = model.tables.table(order)
        taken = np.flatnonzero(table["key"])
        prefix, word = split_keys(table["key"][taken])
        fits = np.isin(prefix, slots) & ((tokens[order - 1] == _ANY) | (word == ids[order - 1]))
        parents = np.searchsorted(slots, prefix[fits])
        slots, rows = taken[fits], np.column_stack([rows[parents], word[fits]])
        last = table["log_probability"][slots]
        joint = joint[parents] + last
    return [
        Match(
            " ".join(_reading_order(model, model.vocabulary.texts(rows[i]))),
            float(joint[i]),
            float(last[i]),
        )
        for i in top_indices(joint, top)
    ]


def _tokens(model: "NgramModel", pattern: str) -> list[str]:
    pieces = tokens_between_gaps(model.tokenizer, pattern.strip().split(_ANY))
    return [token for piece in pieces for token in (_ANY, *piece)][1:]


def _reading_order(model: "NgramModel", tokens: list[str]) -> list[str]:
    """Between the order of the text and that of the model, either way."""
    return [_OTHER_END.get(t, t) for t in reversed(tokens)] if model.backward else tokens
