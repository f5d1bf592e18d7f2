"""The search over CTC frames, as a source of candidates."""

import math
import re
from itertools import chain, product
from threading import Lock
from typing import NamedTuple

import numpy as np

from rescorer.decoding.models import has_words
from rescorer.errors import RescorerError, quote
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts.candidates import Candidate
from rescorer.ranking.foreign_text import ForeignText
from rescorer.runtime.arrays import Array
from rescorer.text import scripts
from rescorer.text.pieces import spelled, whole_characters
from rescorer_plugins.speech.contracts import (
    ACOUSTIC,
    BOOST,
    Found,
    Request,
    Utterance,
    UtteranceSearcher,
    Weights,
    without_language,
)
from rescorer_plugins.speech.ctc.beam_search.beam import Pruning
from rescorer_plugins.speech.ctc.beam_search.hypotheses import Knowledge, SearchWeights
from rescorer_plugins.speech.ctc.beam_search.prefix_search import PrefixSearch, Reading, pruning_for
from rescorer_plugins.speech.ctc.frames import SCALES, log_probabilities
from rescorer_plugins.speech.ctc.label_files import LabelList
from rescorer_plugins.speech.ctc.labels import label_texts, names_blank, word_mark_for
from rescorer_plugins.speech.ctc.matching import Matching, match
from rescorer_plugins.speech.ctc.timing import timed_words

_SPELLING = "score:spelling"
# These are round numbers near the optimum for wav2vec2: see docs/benchmarks.md.
_FOR_LETTERS = {ACOUSTIC: 1.0, "lm": 0.8, "oov": 9.0, "length": -1.5, _SPELLING: 0.9}
# Where one label can be a whole word, those would drop words too readily. These are customary.
_FOR_PIECES = {ACOUSTIC: 1.0, "lm": 0.5, "oov": 5.5, "length": 1.5, _SPELLING: 0.55}
_WITHOUT_MODEL = {ACOUSTIC: 1.0, "lm": 0.0, "oov": 0.0, "length": 0.0, _SPELLING: 0.0}
_DEFAULT_BOOST, _DEFAULT_WIDTH = 1.5, 200
_MAX_WIDENING = 4
_OPENING_FRAMES = 1_000  # An utterance's language is judged by so many of its first frames.
_SURE_LETTER = math.log(0.75)  # A word was heard clearly if all its frames are as sure as this.
_DOUBT = "\0"  # This marks the place of a less sure frame in a greedy text.
# Only tuning or a listed name may overrule a run of frames that are as sure as this.
_SURE_FRAME = math.log(0.985)
_MAX_RATIO = 1e6  # Beside a weight so many times heavier, the frames are lost in rounding.
# Only the best label of each frame is tried. The beam is for the ways to cut the text into tokens.
_GREEDY = Pruning(4, np.inf, 0.0)


class FrameOptions(NamedTuple):
    """What the user has said about the frames. Anything that is None is found from them."""

    blank: int | str | None = None
    word_mark: str | None = None
    scale: str | None = None
    frame_seconds: float | None = None


class FrameSearcher(UtteranceSearcher):
    content = np.ndarray

    def __init__(
        self,
        labels: LabelList,
        model: NgramModel,
        is_chosen: bool,
        phrases: tuple[tuple[str, ...], ...],
        width: int | None,
        options: FrameOptions,
    ) -> None:
        """`is_chosen` says that the user named the model. `phrases` has each one's variants."""
        if options.scale not in (None, *SCALES):
            raise RescorerError(
                f"--scale is {quote(str(options.scale))}. Choose {' or '.join(SCALES)}."
            )
        self._labels, self.model, self.phrases = labels, model, phrases
        self._is_chosen, self._foreign_text = is_chosen, ForeignText(model)
        self.frame_seconds = options.frame_seconds or labels.frame_seconds
        self._pruning, self.options = pruning_for(width or _DEFAULT_WIDTH), options
        self._matchings: dict[int, Matching] = {}
        self._lock = Lock()
        texts = spelled(labels.pieces, options.word_mark or word_mark_for(labels))
        texts = [text.strip() for text in texts if text not in (labels.blank, "blank")]
        letters = "".join(texts)
        has_pieces = max(map(len, texts), default=0) > 1 or re.search(scripts.UNSPACED, letters)
        self._defaults = _FOR_PIECES if has_pieces else _FOR_LETTERS
        if not has_words(model):
            self._defaults = _WITHOUT_MODEL
        self.single_case = letters in (letters.lower(), letters.upper())

    def defaults(self, utterance: Utterance | None = None) -> dict[str, float]:
        return self._defaults | ({BOOST: _DEFAULT_BOOST} if self.phrases else {})

    def can_use(self, weights: Weights) -> bool:
        acoustic, heaviest = weights.get(ACOUSTIC, 0), max(map(abs, weights.values()))
        return acoustic > heaviest / _MAX_RATIO and weights["lm"] >= 0

    def search(self, utterance: Utterance, weights: Weights, request: Request) -> Found:
        reader = FrameReader(self, weights, request, utterance.where)
        reader.feed(utterance.content)
        return reader.found(request.most)

    def start(self, matching: Matching, weights: Weights, request: Request) -> list[PrefixSearch]:
        """Start the beam search, after a greedy one if the first pass is wanted."""
        names = "lm", "oov", "length", _SPELLING, BOOST
        scaled = SearchWeights(*(weights.get(name, 0) / weights[ACOUSTIC] for name in names))
        knowledge = Knowledge(*matching[:4], scaled)
        # A network that needs a heavier model is too sure of itself, so its margins must be wider.
        widening = min(max(scaled.lm / _FOR_LETTERS["lm"], 1), _MAX_WIDENING)
        width, margin, label_margin, sure = self._pruning
        if request.is_untuned and not self.phrases:
            sure = _SURE_FRAME
        beam = Pruning(width, widening * margin, widening * label_margin, sure)
        prunings = [_GREEDY] * request.first_pass + [beam]
        return [PrefixSearch(knowledge, self.model.tables, pruning) for pruning in prunings]

    def is_foreign(self, matching: Matching, frames: Array) -> bool:
        """Say whether the greedy text of some frames is one that the model cannot judge."""
        text, sure_words = _greedy(matching, frames)
        test = self._foreign_text
        has_new_letters, labels_have_them = test.has_new_letters(
            [text, whole_characters("".join(matching.shown))]
        )
        has_new_digits = any(map(str.isdigit, text)) and not test.knows_digits
        # Speech that was heard badly has unknown words too, but then the frames show their doubt.
        if has_new_letters or has_new_digits or test.lacks_words(sure_words):
            return True
        is_sure = len(sure_words) == len(text.split())
        if self._is_chosen or not (is_sure or labels_have_them):
            return False
        return bool(test.is_costly(self.model.score_batch([text], True, True))[0])

    def must_find_blank(self, width: int) -> bool:
        """Say whether only some frames of this width can show which column is the blank."""
        if self.options.blank is not None or width in self._matchings:
            return False
        return width == len(self._labels.pieces) + 1 or not names_blank(self._labels)

    def matching(self, frames: Array, where: str) -> Matching:
        """Return the matching for frames of this width. The first such frames show their blank."""
        with self._lock:
            if (width := frames.shape[1]) not in self._matchings:
                blank, word_mark = self.options.blank, self.options.word_mark
                texts = label_texts(self._labels, frames, where, blank, word_mark)
                self._matchings[width] = match(tuple(texts), self.model, self.phrases)
        return self._matchings[width]


def _greedy(matching: Matching, frames: Array) -> tuple[str, list[str]]:
    """Return the text of the best label of each frame, and the words whose frames are all sure."""
    best = frames.argmax(axis=1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    is_sure = np.minimum.reduceat(frames.max(axis=1), starts) >= _SURE_LETTER
    pieces = [matching.shown[label] for label in best[starts].tolist()]
    marked = "".join(p if sure else p + _DOUBT for p, sure in zip(pieces, is_sure, strict=True))
    sure_words = [word for word in matching.written(marked).split() if _DOUBT not in word]
    return matching.written("".join(pieces)), sure_words


class FrameReader:
    """Takes the frames of one utterance in pieces, and searches them."""

    def __init__(
        self, searcher: FrameSearcher, weights: Weights, request: Request, where: str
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

    def found(self, most: int) -> Found:
        if not self._searches:
            return Found(
                [self._candidate("", Reading(np.empty(0), 0.0, 0.0, 0))], lambda _: [], 0.0
            )
        *greedy, beam = self._searches
        # Several readings may spell one text, if they cut it into different tokens.
        readings: dict[str, Reading] = {}
        for reading in beam.readings(4 * most):
            readings.setdefault(self._text(reading), reading)
            if len(readings) == most:
                break
        for reading in (search.readings(1)[0] for search in greedy):
            readings = {self._text(reading): reading} | readings
        seconds = self._searcher.frame_seconds
        matching = self._matching
        return Found(
            [self._candidate(text, reading) for text, reading in readings.items()],
            lambda text: timed_words(readings[text].steps, matching, seconds),
            seconds and round(beam.frames * seconds, 3),
            is_foreign=self._is_foreign,
        )

    def _text(self, reading: Reading) -> str:
        labels = reading.steps["label"][:-1].tolist()
        return self._matching.written("".join(map(self._matching.shown.__getitem__, labels)))

    def _candidate(self, text: str, reading: Reading) -> Candidate:
        scores = {"acoustic": reading.acoustic, "spelling": reading.spelling}
        if self._searcher.phrases:
            scores["boost"] = float(reading.boost)
        return Candidate(text, scores)
