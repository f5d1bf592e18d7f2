"""Gives the words of a reading their times, and the log odds that each is right."""

import numpy as np

from rescorer.runtime.arrays import Array, starts_of
from rescorer.text.pieces import as_utf8, whole_characters
from rescorer.text.spacing import UNIT
from rescorer_plugins.speech.contracts import TimedWord
from rescorer_plugins.speech.ctc.matching import LabelMatch

# A logistic regression on `_word_features`. benchmarks/decoding.py fits it.
COEFFICIENTS = np.array([0.55, -0.63, -0.13])

_LEAST_DOUBT = 0.01


def timed_words(steps: Array, matching: LabelMatch, frame_seconds: float | None) -> list[TimedWord]:
    words, firsts, lasts = _word_steps(steps, matching)
    log_odds = (_word_features(steps, firsts, lasts) @ COEFFICIENTS).tolist()
    frames = np.array([steps["frame"][firsts], steps["earlier_end"][lasts + 1]])
    untimed = [[None] * len(words)] * 2
    starts, ends = (frames * frame_seconds).round(3).tolist() if frame_seconds else untimed
    return [*map(TimedWord, words, starts, ends, log_odds)]


def _word_steps(steps: Array, matching: LabelMatch) -> tuple[list[str], Array, Array]:
    """Return the words of a reading, and the steps of each one's first and last label."""
    pieces = [as_utf8(matching.shown[label]) for label in steps["label"][:-1].tolist()]
    text = b"".join(pieces).decode(errors="surrogateescape")
    units = [*UNIT.finditer(text)]
    # A label may hold a part of a character, so the words are placed among the labels by bytes.
    spans = np.array([unit.span() for unit in units], int).reshape(-1, 2)
    if not text.isascii():
        spans = starts_of([len(as_utf8(character)) for character in text])[spans]
    firsts, lasts = (starts_of([*map(len, pieces)]).searchsorted(spans - [0, 1], "right") - 1).T
    words = [whole_characters(unit[0]) for unit in units]
    return [matching.forms.get(word, word) for word in words], firsts, lasts


def _word_features(steps: Array, firsts: Array, lasts: Array) -> Array:
    """Describe each word by its *doubt*: minus the log probability of its stretch of frames.

    A stretch runs from the word's first label to the next word's. Errors come in runs, so the
    doubt of the word before counts too.
    """
    followers = np.maximum(np.append(firsts[1:], len(steps) - 1)[: len(firsts)], lasts + 1)
    doubt = np.maximum(steps["acoustic"][firsts] - steps["acoustic"][followers], 0)
    own = np.log(doubt + _LEAST_DOUBT)
    before = np.append(np.log(_LEAST_DOUBT), own)[:-1]
    return np.column_stack([np.ones(len(own)), own, before])
