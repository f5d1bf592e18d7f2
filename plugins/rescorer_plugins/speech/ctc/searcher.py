"""The search over CTC frames, as a source of candidates."""

import math
import re
from itertools import chain, product
from threading import Lock

import numpy as np

from rescorer.decoding.models import has_words
from rescorer.errors import RescorerError, quote
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.candidates import Candidate
from rescorer.runtime.arrays import Array
from rescorer.text import scripts
from rescorer.text.pieces import spelled, whole_characters
from rescorer_plugins.speech.contracts import (
    ACOUSTIC,
    BOOST,
    MAX_WEIGHT_RATIO,
    Options,
    SearchRequest,
    SearchResult,
    Utterance,
    UtteranceSearcher,
    Weights,
    without_language,
)
from rescorer_plugins.speech.ctc.beam_search.beam import Pruning
from rescorer_plugins.speech.ctc.beam_search.hypotheses import Resources, SearchWeights
from rescorer_plugins.speech.ctc.beam_search.prefix_search import (
    FinishedHypothesis,
    PrefixSearch,
    pruning_for,
)
from rescorer_plugins.speech.ctc.frames import SCALES, log_probabilities
from rescorer_plugins.speech.ctc.label_files import LabelList
from rescorer_plugins.speech.ctc.labels import label_texts, names_blank, word_mark_for
from rescorer_plugins.speech.ctc.matching import LabelMatch, match
from rescorer_plugins.speech.ctc.timing import timed_words

_SPELLING = "score:spelling"
# These are round numbers near the optimum for wav2vec2: see docs/benchmarks.md.
_FOR_LETTERS = {ACOUSTIC: 1.0, "lm": 0.8, "oov": 9.0, "length": -1.5, _SPELLING: 0.9}
# Where one label can be a whole word, the weights above drop too many. These are customary.
_FOR_PIECES = {ACOUSTIC: 1.0, "lm": 0.5, "oov": 5.5, "length": 1.5, _SPELLING: 0.55}
_WITHOUT_MODEL = {ACOUSTIC: 1.0, "lm": 0.0, "oov": 0.0, "length": 0.0, _SPELLING: 0.0}
_DEFAULT_BOOST, _DEFAULT_WIDTH = 1.5, 200
_MAX_WIDENING = 4
_OPENING_FRAMES = 1_000  # An utterance's language is judged by this many of its first frames.
_SURE_LETTER = math.log(0.75)  # A word was heard clearly if all its frames are as sure as this.
_DOUBT = "\0"  # This marks the place of a less sure frame in a greedy text.
# A run of frames with at least this log probability is kept, unless there is tuning or --words.
_SURE_FRAME = math.log(0.985)
# Only the best label of each frame is tried. The beam is for the ways to cut the text into tokens.
_GREEDY = Pruning(4, np.inf, 0.0)


class FrameSearcher(UtteranceSearcher):
    content = np.ndarray

    def __init__(
        self,
        model: NgramModel,
        user_named_model: bool,
        options: Options,
        labels: LabelList,
        phrases: tuple[tuple[str, ...], ...],
    ) -> None:
        """`phrases` has the spoken variants of each listed phrase."""
        super().__init__(model, user_named_model, options)
        if options.scale not in (None, *SCALES):
            raise RescorerError(
                f"--scale is {quote(str(options.scale))}. Choose {' or '.join(SCALES)}."
            )
        self._labels, self.phrases = labels, phrases
        self.frame_seconds = options.frame_seconds or labels.frame_seconds
        self._pruning = pruning_for(options.beam or _DEFAULT_WIDTH)
        self._matchings: dict[int, LabelMatch] = {}
        self._lock = Lock()
        texts = spelled(labels.pieces, options.word_mark or word_mark_for(labels))
        texts = [text.strip() for text in texts if text not in (labels.blank, "blank")]
        letters = "".join(texts)
        has_pieces = max(map(len, texts), default=0) > 1 or re.search(scripts.UNSPACED, letters)
        self._defaults = _FOR_PIECES if has_pieces else _FOR_LETTERS
        if not has_words(model):
            self._defaults = _WITHOUT_MODEL
        self.single_case = letters in (letters.lower(), letters.upper())

    def defaults(self, utterance: Utterance) -> dict[str, float]:
        return self._defaults | ({BOOST: _DEFAULT_BOOST} if self.phrases else {})

    def can_use(self, weights: Weights) -> bool:
        acoustic, heaviest = weights.get(ACOUSTIC, 0), max(map(abs, weights.values()))
        return acoustic > heaviest / MAX_WEIGHT_RATIO and weights["lm"] >= 0

    def search(
        self, utterance: Utterance, weights: Weights, request: SearchRequest
    ) -> SearchResult:
        search = IncrementalSearch(self, weights, request, utterance.where)
        search.feed(utterance.content)
        return search.result(request.n_best)

    def start(
        self, matching: LabelMatch, weights: Weights, request: SearchRequest
    ) -> list[PrefixSearch]:
        """Start the beam search, after a greedy one if the first pass is wanted."""
        names = "lm", "oov", "length", _SPELLING, BOOST
        scaled = SearchWeights(*(weights.get(name, 0) / weights[ACOUSTIC] for name in names))
        resources = Resources(*matching[:4], scaled)
        # A network that needs a heavier model is too sure of itself, so its margins must be wider.
        widening = min(max(scaled.lm / _FOR_LETTERS["lm"], 1), _MAX_WIDENING)
        width, margin, label_margin, sure = self._pruning
        if request.is_untuned and not self.phrases:
            sure = _SURE_FRAME
        beam = Pruning(width, widening * margin, widening * label_margin, sure)
        prunings = [_GREEDY, beam] if request.first_pass else [beam]
        return [PrefixSearch(resources, self.model.tables, pruning) for pruning in prunings]

    def is_foreign(self, matching: LabelMatch, frames: Array) -> bool:
        """Say whether the greedy text of some frames is one that the model cannot judge."""
        text, sure_words = _greedy(matching, frames)
        test = self.foreign_text
        has_new_letters, labels_are_foreign = test.has_new_letters(
            [text, whole_characters("".join(matching.shown))]
        )
        has_new_digits = any(map(str.isdigit, text)) and not test.knows_digits
        # Speech that was heard badly has unknown words too, but then the frames show their doubt.
        if has_new_letters or has_new_digits or test.lacks_words(sure_words):
            return True
        is_sure = len(sure_words) == len(text.split())
        return (is_sure or labels_are_foreign) and self.is_too_unlikely(text)

    def must_find_blank(self, width: int) -> bool:
        """Say whether the blank is still unknown for frames of this width, and must be inferred."""
        if self.options.blank is not None or width in self._matchings:
            return False
        return width == len(self._labels.pieces) + 1 or not names_blank(self._labels)

    def matching(self, frames: Array, where: str) -> LabelMatch:
        """Return the matching for frames of this width. The first frames reveal the blank."""
        with self._lock:
            if (width := frames.shape[1]) not in self._matchings:
                blank, word_mark = self.options.blank, self.options.word_mark
                texts = label_texts(self._labels, frames, where, blank, word_mark)
                self._matchings[width] = match(tuple(texts), self.model, self.phrases)
        return self._matchings[width]


def _greedy(matching: LabelMatch, frames: Array) -> tuple[str, list[str]]:
    """Return the text of the best label of each frame, and the words whose frames are all sure."""
    best = frames.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    is_sure = np.minimum.reduceat(frames.max(axis=1), starts) >= _SURE_LETTER
    pieces = [matching.shown[label] for label in best[starts].tolist()]
    marked = "".join(p if sure else p + _DOUBT for p, sure in zip(pieces, is_sure, strict=True))
    sure_words = [word for word in matching.written(marked).split() if _DOUBT not in word]
    return matching.written("".join(pieces)), sure_words


class IncrementalSearch:
    """Takes the frames of one utterance in pieces, and searches them."""

    def __init__(
        self, searcher: FrameSearcher, weights: Weights, request: SearchRequest, where: str
    ) -> None:
        self._searcher, self._weights, self._request = searcher, weights, request
        self._where = where
        self._searches: list[PrefixSearch] = []
        self._opening: list[Array] = []
        self._is_foreign = False

    def feed(self, matrix: Array) -> None:
        done = self._searches[0].frames if self._searches else 0
        blocks = log_probabilities(matrix, self._searcher.options.scale, self._where, done)
        if (first := next(blocks, None)) is None:
            return
        if not self._searches:
            self._matching = self._searcher.matching(first, self._where)
        if first.shape[1] != len(self._matching.shown):
            raise RescorerError(
                f"{self._where}: a frame has {first.shape[1]:,} scores, and the earlier ones had "
                f"{len(self._matching.shown):,}. Give pieces of one utterance."
            )
        for block in chain([first], blocks):
            self._read(block)

    def _read(self, block: Array) -> None:
        """Search some more frames, or start again if they change the verdict on the language."""
        was_foreign, blocks = self._is_foreign, [block]
        is_opening = not self._searches or self._searches[0].frames < _OPENING_FRAMES
        if is_opening and self._request.is_untuned and has_words(self._searcher.model):
            self._opening = [np.vstack([*self._opening, block])]
            opening = self._opening[0][:_OPENING_FRAMES]
            self._is_foreign = self._searcher.is_foreign(self._matching, opening)
        if not self._searches or self._is_foreign != was_foreign:
            weights = without_language(self._weights) if self._is_foreign else self._weights
            self._searches = self._searcher.start(self._matching, weights, self._request)
            blocks = self._opening or blocks
        for search, frames in product(self._searches, blocks):
            search.feed(frames)

    def result(self, n_best: int) -> SearchResult:
        if not self._searches:
            silence = self._candidate("", FinishedHypothesis(np.empty(0), 0.0, 0.0, 0))
            return SearchResult([silence], lambda _: [], 0.0)
        *greedy, beam = self._searches
        # Several readings may spell one text, if they cut it into different tokens.
        readings: dict[str, FinishedHypothesis] = {}
        for reading in beam.readings(4 * n_best):
            readings.setdefault(self._text(reading), reading)
            if len(readings) == n_best:
                break
        for reading in (search.readings(1)[0] for search in greedy):
            readings = {self._text(reading): reading} | readings
        # The result must not refer to `self`, which would keep the memory of the beam alive.
        matching, seconds = self._matching, self._searcher.frame_seconds
        return SearchResult(
            [self._candidate(text, reading) for text, reading in readings.items()],
            lambda text: timed_words(readings[text].steps, matching, seconds),
            seconds and round(beam.frames * seconds, 3),
            is_foreign=self._is_foreign,
        )

    def _text(self, reading: FinishedHypothesis) -> str:
        labels = reading.steps["label"][:-1].tolist()
        return self._matching.written("".join(map(self._matching.shown.__getitem__, labels)))

    def _candidate(self, text: str, reading: FinishedHypothesis) -> Candidate:
        scores = {"acoustic": reading.acoustic, "spelling": reading.spelling}
        if self._searcher.phrases:
            scores["boost"] = float(reading.boost)
        return Candidate(text, scores)
