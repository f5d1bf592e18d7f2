"""The search of one utterance, which takes its frames in any number of pieces."""

import math
from typing import NamedTuple

import numpy as np

from rescorer.decoding.tries import ROOT
from rescorer.ngram.tables.interface import Tables
from rescorer.ngram.words.vocabulary import BOS
from rescorer.runtime.arrays import Array
from rescorer.runtime.kernels import kernel
from rescorer_plugins.speech.ctc.beam_search.alphabet import SPACE
from rescorer_plugins.speech.ctc.beam_search.beam import (
    MAX_BRANCHES,
    MAX_LABELS,
    STEP,
    CandidateIndex,
    Pruning,
    finish,
    search,
)
from rescorer_plugins.speech.ctc.beam_search.hypotheses import (
    BLANK,
    HYPOTHESIS,
    Pool,
    Resources,
    extend_token,
)
from rescorer_plugins.speech.ctc.beam_search.phrases import follow

# What the best hypothesis read this many frames ago is settled: those that disagree are dropped.
HORIZON = 2_000
_TRAIL_FRAMES = 64
# A network that has misheard a sound may be sure of the wrong letters for this many frames after.
_REACH_OF_DOUBT = 50


def pruning_for(width: int) -> Pruning:
    """Return margins that widen with the beam, so that one number trades speed for exactness."""
    margin = max(5 + math.log(width), width / 30)
    return Pruning(width, margin, margin - 1)


class FinishedHypothesis(NamedTuple):
    """A text that the search found, with the scores that the n-gram model cannot give it."""

    steps: Array
    """A `STEP` for each label, and a last one with the label `BLANK` for the end of the frames."""
    acoustic: float
    spelling: float
    boost: int


class PrefixSearch:
    """A beam search. Apart from the settled labels, its memory does not grow with the frames."""

    def __init__(self, resources: Resources, tables: Tables, pruning: Pruning) -> None:
        self._resources, self._arrays, self._pruning = resources, tables.arrays, pruning
        self.frames = self._steps = 0
        first = 2 * pruning.width + MAX_BRANCHES
        places = first + max(pruning.width, MAX_BRANCHES) * MAX_LABELS
        histories = np.empty((places, len(tables.sizes) - 1), np.int64)
        self._pool, self._size = Pool(np.empty(places, HYPOTHESIS), histories), 1
        self._index = CandidateIndex(
            first,
            slots=np.zeros(2 * places, np.int32),
            keys=np.empty(places, np.uint64),
            used=np.empty(places, np.int32),
            costs=np.empty(places),
            ranking=np.empty(places, np.int32),
        )
        self._trail = np.empty(2 * pruning.width * _TRAIL_FRAMES, STEP)
        self._settled: list[Array] = []
        self._last_doubt = -_REACH_OF_DOUBT
        self._start(self._pool.hypotheses[:1], histories[0])

    def _start(self, first: Array, history: Array) -> None:
        first.view(np.uint8)[:], history[:1] = 0, BOS
        first["label"], first["step"], first["length"] = BLANK, -1, min(len(history), 1)
        first["phrase"] = follow(self._resources.phrases, ROOT, SPACE)
        if self._resources.trie.starts_with_space:
            with np.errstate(over="ignore"):  # Hashes wrap around.
                extend_token(self._resources, first[0], SPACE)

    def feed(self, frames: Array) -> None:
        """Read a matrix of log probabilities, in 32 bits, with a row for each frame."""
        frames = self._without_rivals_of_sure_labels(frames)
        while len(frames):
            # Settling at fixed frames makes the result independent of the sizes of the pieces.
            piece = frames[: HORIZON - self.frames % HORIZON]
            fixed = self._resources, self._arrays, self._pruning, self._pool, self._index
            done, self._size, self._steps = search(
                piece, self.frames, *fixed, self._size, self._trail, self._steps
            )
            frames, self.frames = frames[done:], self.frames + done
            if done < len(piece):
                self._free_trail()
            elif self.frames % HORIZON == 0:
                self._settle()

    def _without_rivals_of_sure_labels(self, frames: Array) -> Array:
        """Leave only the best label in each frame that is far enough from any doubtful frame."""
        if self._pruning.sure > 0 or not len(frames):
            return frames
        best, times = frames.max(axis=1), self.frames + np.arange(len(frames))
        doubts = np.where(best < self._pruning.sure, times, self._last_doubt)
        last_doubts = np.maximum.accumulate(doubts)
        self._last_doubt = int(last_doubts[-1])
        least = np.where(times - last_doubts >= _REACH_OF_DOUBT, best, np.float32(-np.inf))
        return np.where(frames < least[:, None], np.float32(-np.inf), frames)

    def readings(self, n_best: int) -> list[FinishedHypothesis]:
        """Return the best texts if the utterance were to end here. The search can still go on."""
        places = finish(self._resources, self._arrays, self._pool, self._index, self._size)
        ended = self._pool.hypotheses[places[:n_best]]
        readings = []
        fields = ["step", "sound_end", "acoustic", "spelling", "boost"]
        for last, sound_end, acoustic, spelling, boost in ended[fields].tolist():
            steps = _path(self._trail, last, self._earlier)
            steps[-1] = -1, BLANK, self.frames, sound_end, acoustic
            readings.append(FinishedHypothesis(steps, acoustic, spelling, boost))
        return readings

    @property
    def _earlier(self) -> Array:
        if len(self._settled) != 1:
            self._settled = [np.concatenate([np.empty(0, STEP), *self._settled])]
        return self._settled[0]

    def _free_trail(self) -> None:
        """Drop the steps that no hypothesis needs, and make the trail at least half empty."""
        self._steps = _collect(self._trail[: self._steps], self._pool.hypotheses[: self._size])
        if 2 * self._steps > len(self._trail):
            self._trail = np.concatenate([self._trail, np.empty_like(self._trail)])

    def _settle(self) -> None:
        """Commit to the best hypothesis up to the horizon, and drop those that differ there."""
        trail, beam = self._trail[: self._steps], self._pool.hypotheses[: self._size]
        anchor = int(beam[0]["step"])
        while anchor >= 0 and trail[anchor]["frame"] > self.frames - HORIZON:
            anchor = int(trail[anchor]["parent"])
        if anchor < 0:
            return
        self._settled.append(_path(trail, anchor, trail[:0])[:-1])
        kept = np.flatnonzero(_descendants(trail, anchor)[beam["step"]] & (beam["step"] >= 0))
        self._size = len(kept)
        for column in self._pool:
            column[: len(kept)] = column[kept]
        trail["parent"][trail["parent"] == anchor] = -1
        beam["step"][beam["step"] == anchor] = -1
        self._free_trail()


@kernel
def _path(trail: Array, last: int, earlier: Array) -> Array:
    """Return the earlier steps, those of the trail that lead to `last`, and room for one more."""
    count, step = len(earlier), last
    while step >= 0:
        count, step = count + 1, trail[step]["parent"]
    path, step = np.empty(count + 1, STEP), last
    for place in range(count - 1, -1, -1):
        if place < len(earlier):
            path[place] = earlier[place]
        else:
            path[place], step = trail[step], trail[step]["parent"]
    return path


@kernel
def _descendants(trail: Array, anchor: int) -> Array:
    """Say for each step whether it is the anchor or comes after it. Parents precede children."""
    follows = np.zeros(len(trail), np.bool_)
    follows[anchor] = True
    for step in range(anchor + 1, len(trail)):
        follows[step] = trail[step]["parent"] >= 0 and follows[trail[step]["parent"]]
    return follows


@kernel
def _collect(trail: Array, beam: Array) -> int:
    """Collect garbage: pack the steps that the beam can still reach, and return their number."""
    # This maps old places to new ones. The extra entry lets -1, for "no parent", map to itself.
    places = np.full(len(trail) + 1, -1, np.int64)
    for hypothesis in beam:
        step = hypothesis["step"]
        while step >= 0 and places[step] < 0:
            places[step], step = 0, trail[step]["parent"]
    count = 0
    for step in range(len(trail)):
        if places[step] == 0:
            trail[count], places[step] = trail[step], count
            trail[count]["parent"] = places[trail[count]["parent"]]
            count += 1
    for hypothesis in beam:
        hypothesis["step"] = places[hypothesis["step"]]
    return count
