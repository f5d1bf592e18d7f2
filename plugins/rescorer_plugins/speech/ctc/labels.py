"""Matches labels to the columns of the frames: which is the blank, and what each spells."""

import re

import numpy as np

from rescorer.errors import RescorerError, quote
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.text import scripts
from rescorer.text.pieces import find_word_mark, is_special, spelled
from rescorer_plugins.speech.ctc.label_files import LabelList

_BLANK_NAMES = re.compile(r"(?i)|[<[](pad|bla?n?k|eps|epsilon|b|ctc\w*)[]>]")
# These may be the blank, or ordinary text.
_PLAIN_BLANKS = {"_", "-", "*", "~", "ε", "ϵ", "∅", "blank"}
# Given at least 12 frames, a blank that wins under a quarter as often as a letter is refused.
_ENOUGH_FRAMES, _FAR_RARER = 12, 4


def label_texts(
    labels: LabelList, frames: Array, where: str, blank: int | str | None, word_mark: str | None
) -> list[str]:
    """Return the text of each column of some log probabilities. A blank's text is empty.

    Every label that stands for no text, such as `<pad>` or `<unk>`, counts as a blank.
    """
    pieces, width = [*labels.pieces], frames.shape[1]
    while len(pieces) > width and is_special(pieces[-1]):  # A tokenizer may add these.
        pieces.pop()
    if len(pieces) == width - 1:
        pieces.insert(_unlisted_blank(frames, where, labels, blank), "")
    elif len(pieces) != width:
        hint = " The array may need transposing." if abs(len(frames) - len(pieces)) <= 1 else ""
        raise RescorerError(
            f"{where}: a frame has {width:,} scores, and {labels.name} has "
            f"{len(labels.pieces):,} labels. Give this network's own with --labels.{hint}"
        )
    elif blank is not None:
        pieces[_named_blank(pieces, labels.name, blank)] = ""
    else:
        pieces[_found_blank(pieces, labels, frames)] = ""
    if word_mark and not any(word_mark in piece for piece in pieces):
        raise RescorerError(f"No label of {labels.name} has {quote(word_mark)}. Check --word-mark.")
    if word_mark is not None:
        return spelled(pieces, word_mark)
    texts = spelled(pieces, word_mark_for(labels._replace(pieces=pieces)))
    _check_word_mark(texts, labels.name)
    return texts


def names_blank(labels: LabelList) -> bool:
    return labels.blank in labels.pieces or any(map(_BLANK_NAMES.fullmatch, labels.pieces))


def word_mark_for(labels: LabelList) -> str:
    """Return the word mark that the labels' source names, or otherwise the one that they show."""
    if labels.word_mark and any(labels.word_mark in piece for piece in labels.pieces):
        return labels.word_mark
    return find_word_mark(labels.pieces)


def _named_blank(pieces: list[str], name: str, blank: int | str) -> int:
    if blank in pieces:
        return pieces.index(str(blank))
    if re.fullmatch(r"-?\d{1,9}", str(blank)) and -len(pieces) <= int(blank) < len(pieces):
        return int(blank) % len(pieces)
    raise RescorerError(
        f"--blank is {quote(str(blank))}. Give a label of {name}, or the number of a column from "
        f"0 to {len(pieces) - 1}."
    )


def _unlisted_blank(frames: Array, where: str, labels: LabelList, blank: int | str | None) -> int:
    """Find the column that has no label. Networks put it first or last, and choose it most."""
    width = frames.shape[1]
    if blank is not None:
        return _named_blank([""] * width, labels.name, blank)
    first, last = np.exp(frames[:, [0, -1]]).sum(axis=0)
    is_clear = max(first, last) > max(0.2 * len(frames), 2 * min(first, last))
    # If the first column is the blank and has its label, it is a later label that is missing.
    starts_with_blank = is_special(labels.pieces[0]) and "unk" not in labels.pieces[0].lower()
    if is_clear and (last > first or not starts_with_blank):
        return 0 if first > last else width - 1
    raise RescorerError(
        f"{where}: a frame has {width:,} scores, and {labels.name} has {width - 1:,} labels. If "
        f"the blank has no label, say where it is with --blank 0 or --blank {width - 1}."
    )


def _found_blank(pieces: list[str], labels: LabelList, frames: Array) -> int:
    """Let the frames choose among the possible blanks. A network favours its blank above all."""
    votes = np.bincount(frames.argmax(axis=1), minlength=len(pieces))
    commonest = int(votes.argmax())
    dominates = votes[commonest] > max(len(frames) / 3, 1)
    specials = [place for place, piece in enumerate(pieces) if is_special(piece)]
    named = [pieces.index(labels.blank)] if labels.blank in pieces else []
    named = named or [place for place in specials if _BLANK_NAMES.fullmatch(pieces[place])]
    if votes[named].any():
        return named[0]
    # A plain mark may be the blank if it dominates, or if it is first or last and none is named.
    places = ([commonest] if dominates else []) + ([] if named else [0, len(pieces) - 1])
    is_greek = any(re.fullmatch("[αοι]", piece) for piece in pieces)  # Then ε is a letter.
    marks = _PLAIN_BLANKS - {"ε"} if is_greek else _PLAIN_BLANKS
    possible = (named or specials) + [place for place in places if pieces[place] in marks]
    blank = max(possible, key=lambda place: np.exp(frames[:, place]).sum(), default=None)
    is_letter = spelled(pieces, find_word_mark(pieces))[commonest].strip()
    is_doubtful = len(frames) >= _ENOUGH_FRAMES and dominates and is_letter
    if blank is None or (
        is_doubtful and _FAR_RARER * votes[[blank, *specials]].max() < votes.max()
    ):
        raise RescorerError(
            f"{labels.name}: it is not clear which label is the blank. Give --blank, perhaps as "
            f"--blank {commonest}, which is {quote(pieces[commonest])}."
        )
    return blank


def _check_word_mark(texts: list[str], name: str) -> None:
    """Refuse labels without a known word mark, if one of them may well be it."""
    if any(" " in text or re.search(scripts.UNSPACED, text) for text in texts):
        return
    if marks := [text for text in texts if re.fullmatch(r"[_/#^$+=>]", text)]:
        raise RescorerError(
            f"{name}: it is not clear which label separates words. Give --word-mark, perhaps as "
            f"--word-mark '{marks[0]}', or --word-mark '' if none does."
        )
    log.warning("No label of %s separates words. If one does, give --word-mark.", name)
