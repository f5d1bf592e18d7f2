"""Prefix beam search (Hannun et al. 2014), frame by frame.

A hypothesis is a text so far, with the label of its last frame. It sums over all the alignments
that give both. Hypotheses that differ only in words that the n-gram model has forgotten have the
same future, so only the best of them counts against the beam's width. The others are kept beside
it, up to the same number in all, to fill the N-best list.

The pool starts with the beam, best first. Then come places for the branches of one hypothesis, and
then the candidates for the next frame's beam.
"""

from typing import Any, NamedTuple

import numpy as np

from rescorer.ngram.words.hashing import chained, home_slot, next_slot
from rescorer.ngram.words.vocabulary import EOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import helper, kernel
from rescorer_plugins.speech.ctc.beam_search.alphabet import GAP, SPACE
from rescorer_plugins.speech.ctc.beam_search.hypotheses import (
    BLANK,
    Pool,
    Resources,
    copy_hypothesis,
    count_symbol,
    end_token,
    read_label,
    read_token,
    set_lookahead,
    total,
)

MAX_LABELS = 32  # At most this many labels of a frame are tried.
MAX_BRANCHES = 64

# The trail holds the backpointers: it is a tree of the labels that the hypotheses have read.
STEP = np.dtype(
    [
        ("parent", "<i4"),
        ("label", "<i4"),
        ("frame", "<i4"),
        ("earlier_end", "<i4"),  # The end, in frames, of the last letter before this label.
        ("acoustic", "<f8"),  # The acoustic score up to this frame, but without it.
    ],
    align=True,
)


class Pruning(NamedTuple):
    width: int
    margin: float
    """A hypothesis is dropped if its score is this far below the best one's."""
    label_margin: float
    """A label is not tried if its log probability is this far below the best of its frame."""
    sure: float = np.inf
    """A label with this log probability is taken as it is, unless a doubtful frame is near."""


class CandidateIndex(NamedTuple):
    """A hash table that finds candidates by their keys. They start at `first` in the pool."""

    first: int
    slots: Array
    """An open-addressed table of places in the pool, with 0 for a free slot."""
    keys: Array
    used: Array
    """The slot of each place."""
    costs: Array
    ranking: Array


@kernel
def search(
    frames: Array,
    first_frame: int,
    resources: Resources,
    arrays: Any,
    pruning: Pruning,
    pool: Pool,
    index: CandidateIndex,
    size: int,
    trail: Array,
    steps: int,
) -> tuple[int, int, int]:
    """Read frames while the trail has room. Return their number, and the new `size` and `steps`."""
    labels = np.empty(MAX_LABELS + 1, np.int64)
    is_all_blank = False
    for row in range(len(frames)):
        if steps + 2 * pruning.width > len(trail):
            return row, size, steps
        frame, now = frames[row], first_frame + row
        tried = _likely_labels(frame, pruning.label_margin, labels)
        only_blank = tried == 1 and _is_blank(resources, labels[0])
        if only_blank and is_all_blank:  # Nothing can merge, and the order stays.
            for place in range(size):
                pool.hypotheses[place]["acoustic"] += frame[labels[0]]
            continue
        end = _expand(frame, now, labels[:tried], resources, arrays, pruning, pool, index, size)
        count = _rank(pool, index, end, pruning.margin)
        size = _prune(index.ranking[:count], pruning, pool, index)
        steps, is_all_blank = _extend_trail(pool, size, frame, now, trail, steps), only_blank
    return len(frames), size, steps


@kernel
def finish(
    resources: Resources, arrays: Any, pool: Pool, index: CandidateIndex, size: int
) -> Array:
    """End the sentence in a copy of each hypothesis. Return the places of the texts, best first."""
    end, spare, trie = index.first, index.first - 1, resources.trie
    for place in range(size):
        copy_hypothesis(pool, place, spare)
        hypothesis = pool.hypotheses[spare]
        # A space at the end is no token, even where spaces are part of the tokens.
        if hypothesis["partial"] and hypothesis["kind"] != GAP:
            end_token(resources, arrays, pool, spare)
        elif hypothesis["partial"] and hypothesis["node"] != trie.children[0]:
            continue
        if hypothesis["kind"] != GAP:
            count_symbol(resources, hypothesis, SPACE)
        read_token(resources, arrays, pool, spare, EOS)
        hypothesis["lookahead"], hypothesis["strongest"] = 0.0, hypothesis["acoustic"]
        end = _merge(pool, index, spare, hypothesis["text"], end)
    return index.ranking[: _rank(pool, index, end, np.inf)].copy()


@helper
def _is_blank(resources: Resources, label: Any) -> Any:
    return resources.labels.starts[label] == resources.labels.starts[label + 1]


@helper
def _has_letter(resources: Resources, label: Any) -> Any:
    start, end = resources.labels.starts[label], resources.labels.starts[label + 1]
    return end - start > 1 or resources.labels.symbols[start] != SPACE


@helper
def _likely_labels(frame: Array, margin: float, labels: Array) -> int:
    """Sort a frame's best labels into `labels`, by insertion, and return their number."""
    least, count = -np.inf, 0
    for score in frame:
        least = max(least, score - margin)
    for label in range(len(frame)):
        if frame[label] >= least:
            place = count
            while place and frame[labels[place - 1]] < frame[label]:
                labels[place], place = labels[place - 1], place - 1
            labels[place], count = label, min(count + 1, MAX_LABELS)
    return count


@helper
def _expand(
    frame: Array,
    now: int,
    labels: Array,
    resources: Resources,
    arrays: Any,
    pruning: Pruning,
    pool: Pool,
    index: CandidateIndex,
    size: int,
) -> Any:
    """Extend the beam by each label, and return the end of the candidates."""
    first, end, least = index.first - MAX_BRANCHES, index.first, -np.inf
    for place in range(size):
        so_far = total(pool.hypotheses[place])
        for label in labels:
            if so_far + frame[label] < least:  # The later labels are even less likely.
                break
            copy_hypothesis(pool, place, first)
            hypothesis, last = pool.hypotheses[first], first + 1
            hypothesis["acoustic"] += frame[label]
            hypothesis["strongest"] = hypothesis["acoustic"]
            if _is_blank(resources, label):
                hypothesis["label"] = BLANK
            else:
                is_new = hypothesis["is_new"] = label != hypothesis["label"]
                hypothesis["label"], hypothesis["earlier_end"] = label, hypothesis["sound_end"]
                if _has_letter(resources, label):
                    hypothesis["sound_end"] = now + 1
                if is_new:
                    last = read_label(resources, arrays, pool, first, index.first, label)
            for branch in range(first, last):
                candidate = pool.hypotheses[branch]
                if candidate["is_new"]:
                    set_lookahead(resources, candidate)
                if total(candidate) >= least:
                    least = max(least, total(candidate) - pruning.margin)
                    text = chained(candidate["text"], candidate["partial"])
                    end = _merge(pool, index, branch, _key(text, candidate), end)
    return end


@helper
def _key(past: Any, hypothesis: Any) -> Any:
    """Extend a hash by a hypothesis's last label."""
    return chained(past, (hypothesis["label"] + 1) << 2 | hypothesis["kind"])


@helper
def _future(pool: Pool, place: Any) -> Any:
    """Hash all of a hypothesis that bears on the scores of later frames."""
    hypothesis, length = pool.hypotheses[place], pool.hypotheses[place]["length"]
    context = pool.histories[place, length - 1] + 1 if length else 0
    token = (hypothesis["node"] + 1) << 32 | hypothesis["letters"]
    return _key(chained(chained(context, token), hypothesis["phrase"] << 8 | length), hypothesis)


@helper
def _slot_of(index: CandidateIndex, key: Any) -> Any:
    """Return the slot that has a key, or the free slot where it belongs."""
    slot = home_slot(key, len(index.slots))
    while index.slots[slot] and index.keys[index.slots[slot]] != key:
        slot = next_slot(slot, len(index.slots))
    return slot


@helper
def _merge(pool: Pool, index: CandidateIndex, source: Any, key: Any, end: Any) -> Any:
    """Merge a hypothesis into the candidate with the same key, or append it. Return the end."""
    slot = _slot_of(index, key)
    place = index.slots[slot]
    if place:
        known, new = pool.hypotheses[place], pool.hypotheses[source]
        both = np.logaddexp(known["acoustic"], new["acoustic"])
        if new["strongest"] > known["strongest"]:
            copy_hypothesis(pool, source, place)
        known["acoustic"] = both
    elif end < len(pool.hypotheses):
        copy_hypothesis(pool, source, end)
        index.slots[slot], index.keys[end], index.used[end] = end, key, slot
        end += 1
    return end


@helper
def _rank(pool: Pool, index: CandidateIndex, end: Any, margin: float) -> Any:
    """Sort the candidates within a margin into `ranking`, and empty the index. Return how many."""
    costs, ranking, best, count = index.costs, index.ranking, -np.inf, 0
    for place in range(index.first, end):
        index.slots[index.used[place]] = 0
        best = max(best, total(pool.hypotheses[place]))
    for place in range(index.first, end):
        costs[count], ranking[count] = best - total(pool.hypotheses[place]), place
        count += costs[count] <= margin
    # Shell sort needs no memory, and is quick on candidates that are nearly in order already.
    gap = count
    while gap > 1:
        gap = gap * 5 // 11 if gap > 4 else 1
        for n in range(gap, count):
            cost, place, hole = costs[n], ranking[n], n
            while hole >= gap and costs[hole - gap] > cost:
                costs[hole], ranking[hole] = costs[hole - gap], ranking[hole - gap]
                hole -= gap
            costs[hole], ranking[hole] = cost, place
    return count


@helper
def _prune(ranked: Array, pruning: Pruning, pool: Pool, index: CandidateIndex) -> int:
    """Make the best candidates the beam, and return its size.

    The best candidate with each future is a leader, and any other is a follower.
    """
    if len(ranked) <= pruning.width:
        for rank in range(len(ranked)):
            copy_hypothesis(pool, ranked[rank], rank)
        return len(ranked)
    leaders = followers = 0
    for place in ranked:
        if leaders == pruning.width:
            break
        future = _future(pool, place)
        slot = _slot_of(index, future)
        if not index.slots[slot]:
            leaders += 1
            index.slots[slot], index.used[leaders] = leaders, slot
            index.keys[leaders] = future
        elif followers < pruning.width:
            followers += 1
        else:
            continue
        copy_hypothesis(pool, place, leaders + followers - 1)
    for leader in range(1, leaders + 1):
        index.slots[index.used[leader]] = 0
    return leaders + followers


@helper
def _extend_trail(pool: Pool, size: int, frame: Array, now: int, trail: Array, steps: int) -> int:
    for place in range(size):
        hypothesis = pool.hypotheses[place]
        if hypothesis["is_new"]:
            step = trail[steps]
            step["parent"], step["label"] = hypothesis["step"], hypothesis["label"]
            step["frame"], step["earlier_end"] = now, hypothesis["earlier_end"]
            step["acoustic"] = hypothesis["acoustic"] - frame[hypothesis["label"]]
            hypothesis["step"], hypothesis["is_new"], steps = steps, False, steps + 1
    return steps
