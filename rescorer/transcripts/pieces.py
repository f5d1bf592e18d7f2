"""Matches words with another copy of their text, which may be cut or written differently.

The pieces of that copy may be parts of words, several Han characters, punctuation on its own, or
the spoken forms of numbers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, groupby, pairwise

from rapidfuzz.distance import Levenshtein

from rescorer.transcripts.segments import sharing
from rescorer.transcripts.tokens import Slots, split, texts_of
from rescorer.transcripts.words import Word

_NOT_A_LETTER = re.compile(r"[\W_]+")


def blocks(words: Sequence[str], pieces: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Yield the shortest runs of words and of pieces that stand for each other."""
    cuts = dict.fromkeys([(0, 0), *_cuts(words, pieces), (len(words), len(pieces))])
    for (word, piece), (next_word, next_piece) in pairwise(cuts):
        yield range(word, next_word), range(piece, next_piece)


def _cuts(words: Sequence[str], pieces: Sequence[str]) -> list[tuple[int, int]]:
    """Return each place where both a word and a piece start, as the two indices."""
    for folded in _without_spaces, _letters:
        ours, theirs = [*map(folded, words)], [*map(folded, pieces)]
        if "".join(ours) == "".join(theirs):
            starts = _starts(theirs)
            return [(word, starts[at]) for at, word in _starts(ours).items() if at in starts]
    # The letters differ, so only the words that the two have in common can be matched.
    units = [[*map(_letters, split(piece))] for piece in pieces]
    starts, flat = _starts(units), [unit for each in units for unit in each]
    return [
        (same.a + step, starts[same.b + step])
        for same in Levenshtein.editops(ours, flat, score_hint=64).as_matching_blocks()
        for step in range(same.size + 1)
        if same.b + step in starts
    ]


def _starts(parts: Sequence[Sequence[str]]) -> dict[int, int]:
    """Map each offset to the last part that starts there, so an empty part joins the one before."""
    return dict(zip(accumulate(map(len, parts), initial=0), count()))


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def with_pieces(words: Sequence[Word], pieces: Sequence[Word]) -> Sequence[Word]:
    """Give words the times, confidences and speakers of their pieces."""
    if not (words and pieces):
        return words
    texts = texts_of(words)
    if texts == texts_of(pieces):
        found = [*pieces]
    else:
        found = [
            word
            for ours, theirs in blocks(texts, texts_of(pieces))
            for word in _merged(texts[ours.start : ours.stop], pieces[theirs.start : theirs.stop])
        ]
    if any(piece.start is not None for piece in pieces):
        found = [*_interpolated(found, words[0].start, words[-1].end)]
    return [
        Word._make(b if a is None else a for a, b in zip(new, old, strict=True))
        if new.start is None or old.speaker or old.confidence
        else new
        for new, old in zip(found, words, strict=True)
    ]


def _merged(texts: Sequence[str], pieces: Sequence[Word]) -> list[Word]:
    """Make the words of a block. Each is as sure as the least sure piece."""
    if len(texts) == len(pieces) == 1:
        return [Word(texts[0], *pieces[0][1:])]
    start = next((piece.start for piece in pieces if piece.start is not None), None)
    end = next((piece.end for piece in reversed(pieces) if piece.end is not None), None)
    confidence = min((p.confidence for p in pieces if p.confidence is not None), default=None)
    return sharing(texts, start, end, confidence, pieces[0].speaker if pieces else None)


def _interpolated(words: Sequence[Word], start: float | None, end: float | None) -> Iterator[Word]:
    """Let the words that lack times share the gap between their neighbours."""
    done = 0
    for is_timed, group in groupby(words, lambda word: None not in (word.start, word.end)):
        done += len(run := [*group])
        if not is_timed:
            before = start if run[0].start is None else run[0].start
            after = words[done].start if done < len(words) else end
            first = after if before is None else before
            timed = sharing(texts_of(run), first, first if after is None else after)
            run = [Word(*new[:3], *old[3:]) for new, old in zip(timed, run, strict=True)]
        yield from run
        start = run[-1].end


def slots_of_pieces(words: Sequence[Word], slots: Slots, pieces: Sequence[str]) -> Slots:
    """Say what must change among the pieces, for them to follow these changes of the words."""
    if not words or (texts := texts_of(words)) == pieces:
        return {0: [*slots[0], None]} if pieces and not words else slots
    changed: dict[int, list[Word | None]] = defaultdict(lambda: [None])
    for ours, theirs in blocks(texts, pieces):
        if not any(index in slots for index in ours):
            continue
        row = [(new, words[index]) for index in ours for new in slots.get(index, (None,))]
        kept = [place for place, (new, _) in enumerate(row) if new is None]
        now = [new or old for new, old in row]
        if not theirs:  # The copy lacked these words.
            _insert(changed, theirs.start, [new for new, _ in row if new])
        elif len(kept) == len(ours) == kept[-1] + 1 - kept[0]:  # Words were only added around.
            changed[theirs[0]][-1:-1] = now[: kept[0]]
            changed[theirs[-1]] += now[kept[-1] + 1 :]
        else:
            changed[theirs[0]][-1:] = now
            changed |= {index: [] for index in theirs[1:]}
    return dict(changed)


def _insert(slots: dict[int, list[Word | None]], index: int, words: list[Word]) -> None:
    if index:
        slots[index - 1] += words
    else:
        slots[0][-1:-1] = words
