"""Tokenizes text that has gaps for single tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from rescorer.plugins.contracts import Tokenizer


def tokens_between_gaps(tokenizer: Tokenizer, pieces: Sequence[str]) -> list[list[str]]:
    """Return the tokens of each piece of a text, where a gap lies between every two pieces.

    A tokenizer may cut a piece differently according to its place in the text. So the whole text is
    tokenized, with a filler word in each gap.
    """
    for filler in ("a", " a "):  # Spaces are added if the bare filler merges with a neighbour.
        text = filler.join(pieces)
        ends = accumulate(len(piece) + len(filler) for piece in pieces[:-1])
        gaps = [end - len(filler) + filler.index("a") for end in ends]
        tokens: list[list[str]] = [[] for _ in pieces]
        apart = True
        for token, start, end in tokenizer.tokenize(text):
            piece = bisect_right(gaps, start - 1)
            if piece < len(gaps) and gaps[piece] < end:
                apart &= text[start:end].strip() == "a"
            else:
                tokens[piece].append(token)
        if apart:
            break
    return tokens
