"""Recognises a model of subwords or letters whose file does not name its tokenizer."""

import json
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from rescorer.ngram.model import NgramModel
from rescorer.ngram.settings import TokenizerRecord
from rescorer.ngram.words.vocabulary import MARKERS, new_vocabulary
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.contracts.scores import LOG_PROBABILITY_FLOOR
from rescorer.text.pieces import find_word_mark, is_special

Model = TypeVar("Model", bound=Scorer)

_SAMPLE = 2_000
_MIN_MARKED_SHARE = 0.1
_NEMO_OFFSET = 100  # NeMo writes piece i as the character with the code 100 + i.


def with_own_pieces(model: Model, labels: Sequence[str] = ()) -> Model | NgramModel:
    """Give a model of pieces a tokenizer that cuts text into them. Other models are unchanged.

    `labels` are those of a CTC network, which a model in NeMo's coding needs.
    """
    if not isinstance(model, NgramModel) or model.settings.tokenizer.label != "whitespace":
        return model
    size = len(model.vocabulary)
    sample = model.vocabulary.texts(np.arange(len(MARKERS), size, size // _SAMPLE + 1))
    is_coded = _is_in_nemos_coding(sample, labels)
    if not (is_coded or _are_pieces(sample)):
        return model
    pieces, vocabulary = model.words()[len(MARKERS) :], model.vocabulary
    if is_coded:
        pieces = [_decoded(piece, labels) for piece in pieces]
        vocabulary = new_vocabulary(pieces)[0]
    unigrams = np.maximum(model.unigrams()[len(MARKERS) :], LOG_PROBABILITY_FLOOR).tolist()
    state = json.dumps(dict(zip(pieces, unigrams, strict=True)))
    settings = replace(model.settings, tokenizer=TokenizerRecord("pieces", {}, state, "pieces"))
    with_pieces = NgramModel(settings, vocabulary, model.tables)
    with_pieces.name = model.name
    return with_pieces


def _are_pieces(tokens: Sequence[str]) -> bool:
    """Say whether many tokens carry a word mark, or all are letters or a label for the space."""
    if not (mark := find_word_mark(tokens)):
        return False
    are_letters = all(len(token) == 1 or token == mark or is_special(token) for token in tokens)
    marked = sum(mark in token and token != mark for token in tokens)
    return are_letters or marked > _MIN_MARKED_SHARE * len(tokens)


def _is_in_nemos_coding(tokens: Sequence[str], labels: Sequence[str]) -> bool:
    if not tokens or {*tokens} <= {*labels} or not any(len(label) > 1 for label in labels):
        return False
    return all(len(t) == 1 and 0 <= ord(t) - _NEMO_OFFSET < len(labels) for t in tokens)


def _decoded(token: str, labels: Sequence[str]) -> str:
    """Return the label that NeMo's character stands for, or `<n>` for a special or blank one."""
    number = ord(token[0]) - _NEMO_OFFSET
    label = labels[number] if 0 <= number < len(labels) else ""
    return label if label.strip() and not is_special(label) else f"<{number}>"
