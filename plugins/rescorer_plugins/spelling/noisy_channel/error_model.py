"""The error model, or channel: what each typing slip costs (Kernighan, Church and Gale 1990)."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer.runtime.threads import thread_count
from rescorer_plugins.spelling.correction.weights import EDIT
from rescorer_plugins.spelling.noisy_channel.deletion_index import Spelled

MAX_LENGTH = 40
_SUBSTITUTE, _DELETE, _INSERT, _SWAP = range(4)
_UNSEEN = (8.0, 4.5, 7.5, 6.0)  # The cost of an edit of each kind that has no cost of its own.
_PRIOR_OCCURRENCES = 100
_MOST_LEARNED_EDITS = 3
_MAX_LETTERS = 500


def _parsed(edit: str) -> tuple[int, str, str] | None:
    """Return the kind of an edit and the two letters that index its cost, or None if malformed."""
    meant, _, typed = edit.partition(">")
    return {
        (1, 1): (_SUBSTITUTE, meant, typed),
        (2, 1): (_DELETE, meant[:1], meant[1:]),
        (1, 2): (_INSERT, meant, typed[1:]),
        (2, 2): (_SWAP, meant[:1], meant[1:]),
    }.get((len(meant), len(typed)))


class ErrorModel:
    """A weighted edit distance, in which each edit costs minus its natural log probability.

    The costs are read from the weights that are named `edit:MEANT>TYPED`. There are four kinds:

    - `edit:a>e` is a substitution: e was typed for a.
    - `edit:ab>a` is a deletion: b was left out after a.
    - `edit:a>ab` is an insertion: b was added after a.
    - `edit:ab>ba` is a transposition: a and b were swapped.

    At the start of a word, `^` stands for the letter before, as in `edit:^h>^`. An edit that is not
    among the weights has a default cost for its kind.
    """

    def __init__(self, weights: Mapping[str, float]) -> None:
        names = (name for name in weights if name.startswith(EDIT))
        edits = {e: weights[name] for name in names if (e := _parsed(name.removeprefix(EDIT)))}
        # Letters are numbered from 2. All those with no costs of their own share the number 0, and
        # the number 1 is the start of a word.
        used = Counter(letter for _, *pair in edits for letter in pair if letter != "^")
        letters = {"^": 1} | {c: n for n, (c, _) in enumerate(used.most_common(_MAX_LETTERS), 2)}
        self._letters = np.zeros(max(map(ord, letters)) + 2, np.int16)
        self._letters[[*map(ord, letters)]] = [*letters.values()]
        size = len(letters) + 1
        self._costs = np.tile(np.array(_UNSEEN, np.float32)[:, None, None], (1, size, size))
        for (kind, first, second), cost in edits.items():
            if first in letters and second in letters:
                self._costs[kind, letters[first], letters[second]] = cost

    def costs(self, meant: Spelled, words: Array, typed: Spelled, queries: Array) -> Array:
        """Return the cost of the cheapest edits that turn each meant word into a typed one.

        Pair i is the word `words[i]` of `meant` and the word `queries[i]` of `typed`.
        """
        results = np.empty(len(words), np.float32)
        table = np.zeros((MAX_LENGTH + 1, MAX_LENGTH + 1), np.float32)
        a, b = np.ones((2, 2, MAX_LENGTH + 1), np.int64)
        _weighted_distances(
            *meant, words, *typed, queries, self._letters, self._costs, table, a, b, results
        )
        return results


@kernel
def _weighted_distances(
    codes: Array,
    starts: Array,
    words: Array,
    typed_codes: Array,
    typed_starts: Array,
    queries: Array,
    letters: Array,
    costs: Array,
    table: Array,
    a: Array,
    b: Array,
    results: Array,
) -> None:
    """Compute the weighted Damerau-Levenshtein distance (optimal string alignment) of each pair.

    `table`, `a` and `b` are work space. `a` holds the meant word and `b` the typed one, with code
    points in row 0 and letter numbers in row 1.
    """
    for pair in range(len(words)):
        start, typed_start = starts[words[pair]], typed_starts[queries[pair]]
        rows = min(starts[words[pair] + 1] - start, MAX_LENGTH)
        columns = min(typed_starts[queries[pair] + 1] - typed_start, MAX_LENGTH)
        for i in range(1, rows + 1):
            a[0, i] = codes[start + i - 1]
            a[1, i] = letters[min(a[0, i], len(letters) - 1)]
            table[i, 0] = table[i - 1, 0] + costs[_DELETE, a[1, i - 1], a[1, i]]
        for j in range(1, columns + 1):
            b[0, j] = typed_codes[typed_start + j - 1]
            b[1, j] = letters[min(b[0, j], len(letters) - 1)]
            table[0, j] = table[0, j - 1] + costs[_INSERT, 1, b[1, j]]
        for i in range(1, rows + 1):
            deletion = costs[_DELETE, a[1, i - 1], a[1, i]]
            for j in range(1, columns + 1):
                change = costs[_SUBSTITUTE, a[1, i], b[1, j]] * np.float32(a[0, i] != b[0, j])
                cost = min(table[i - 1, j - 1] + change, table[i - 1, j] + deletion)
                cost = min(cost, table[i, j - 1] + costs[_INSERT, a[1, i], b[1, j]])
                if a[0, i] == b[0, j - 1] and a[0, i - 1] == b[0, j]:
                    cost = min(cost, table[i - 2, j - 2] + costs[_SWAP, a[1, i - 1], a[1, i]])
                table[i, j] = cost
        results[pair] = table[rows, columns]


def learn_costs(pairs: Sequence[tuple[str, str]], prior: Mapping[str, float]) -> dict[str, float]:
    """Estimate the costs of edits from pairs of a typed and a meant word.

    The probability of an edit is its count over the count of its meant letters in the meant words,
    smoothed toward the probability that the `prior` weights give it.
    """
    edits, occurrences = Counter[str](), Counter[str]()
    for typed, meant in ((f"^{typed.lower()}", f"^{meant.lower()}") for typed, meant in pairs):
        are_words = all(
            len(w) <= MAX_LENGTH and w[1:].replace("'", "").isalpha() for w in (typed, meant)
        )
        if are_words and 0 < len(found := [*_edits(meant, typed)]) <= _MOST_LEARNED_EDITS:
            edits.update(found)
            occurrences.update([*meant, *(meant[i : i + 2] for i in range(len(meant) - 1))])
    costs = {}
    for edit in sorted({*edits, *(n.removeprefix(EDIT) for n in prior if n.startswith(EDIT))}):
        if parsed := _parsed(edit):
            expected = _PRIOR_OCCURRENCES * math.exp(-prior.get(EDIT + edit, _UNSEEN[parsed[0]]))
            meant_letters = edit.partition(">")[0]
            share = (edits[edit] + expected) / (occurrences[meant_letters] + _PRIOR_OCCURRENCES)
            costs[EDIT + edit] = round(-math.log(share), 1)
    return costs


def _edits(meant: str, typed: str) -> Iterator[str]:
    """Yield the names of the fewest edits that turn `meant` into `typed`, which both start with ^.

    Letters are matched from the left, so that doubling a letter is an insertion after its twin.
    """
    i = j = 1
    while meant[i:] != typed[j:]:
        here, there, before = meant[i : i + 1], typed[j : j + 1], meant[i - 1]
        if here == there:
            i, j = i + 1, j + 1
            continue
        steps = {}
        if meant[i + 1 : i + 2] and meant[i : i + 2] == typed[j : j + 2][::-1]:
            steps[2, 2] = f"{meant[i : i + 2]}>{typed[j : j + 2]}"
        if here and there:
            steps[1, 1] = f"{here}>{there}"
        if here:
            steps[1, 0] = f"{before}{here}>{before}"
        if there:
            steps[0, 1] = f"{before}>{before}{there}"
        # Take the step that leaves the fewest edits. A tie goes to the one that is listed first.
        left = {(m, n): OSA.distance(meant[i + m :], typed[j + n :]) for m, n in steps}
        m, n = min(left, key=left.__getitem__)
        yield steps[m, n]
        i, j = i + m, j + n


def edit_distances(first: Array, second: Array, limit: int) -> Array:
    """Count the edits between each pair of strings. Any count above the limit is `limit + 1`."""
    if not len(first):
        return np.empty(0, np.int32)
    return cpdist(
        first.tolist(),
        second.tolist(),
        scorer=OSA.distance,
        score_cutoff=limit,
        dtype=np.int32,
        workers=thread_count() if len(first) > 10_000 else 1,
    )
