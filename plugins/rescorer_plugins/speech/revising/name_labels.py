"""Tells from a reference which of the proposed names are right."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.runtime.arrays import Array, starts_of
from rescorer.text.spacing import words_or_characters
from rescorer.transcripts.words import Edit, Word

RIGHT, WRONG, NO_DIFFERENCE = 1, 0, -1


class Labeller:
    def __init__(self, normalise: Callable[[str], str]) -> None:
        """Each word is normalised alone, so that the result can be traced to it."""
        self._tokens = cache(lambda word: words_or_characters(normalise(word)))

    def labels(self, words: Sequence[Word], edits: Sequence[Edit], reference: str) -> Array:
        """An edit is right if the reference has its words there, and it adds no error."""
        tokens = [self._tokens(word.text) for word in words]
        heard, starts = [*chain(*tokens)], starts_of([*map(len, tokens)])
        said = self._normalised(words_or_characters(reference))
        # An anchor is a word on which the two texts agree.
        blocks = Levenshtein.opcodes(heard, said).as_matching_blocks()
        pairs = [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]
        in_heard, in_said = np.array([(-1, -1), *pairs, (len(heard), len(said))]).T

        def label(edit: Edit) -> int:
            start, stop = starts[edit.start], starts[edit.stop]
            name = self._normalised(word.text for word in edit.words)
            if name == heard[start:stop]:
                return NO_DIFFERENCE
            left, right = in_heard.searchsorted(start) - 1, in_heard.searchsorted(stop)
            truth = said[in_said[left] + 1 : in_said[right]]
            before, after = heard[in_heard[left] + 1 : start], heard[stop : in_heard[right]]
            old = Levenshtein.distance(truth, before + heard[start:stop] + after)
            new = Levenshtein.distance(truth, before + name + after)
            is_there = f" {' '.join(name)} " in f" {' '.join(truth)} "
            return RIGHT if is_there and new <= old else WRONG

        return np.array([*map(label, edits)], int)

    def _normalised(self, words: Iterable[str]) -> list[str]:
        return [token for word in words for token in self._tokens(word)]
