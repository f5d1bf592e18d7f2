"""Decoding CTC output and lattices. See docs/decoding.md."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from rescorer.decoding.models import empty_model, has_words, search_models
from rescorer.defaults import DEFAULT_LANGUAGE, NO_MODEL, REGULARISATION
from rescorer.errors import ArgumentError, RescorerError, as_texts, check_count, check_type
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath, paths_among, uncompressed, writing
from rescorer.ngram.model import NgramModel
from rescorer.ngram.piece_models import with_own_pieces
from rescorer.plugins.contracts import Scorer
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.languages import language_by_script, language_named
from rescorer.plugins.loading import (
    Models,
    Versioned,
    has_default_model,
    listed,
    load_model,
    shared_models,
    versioned,
)
from rescorer.plugins.normaliser import check_normaliser
from rescorer.plugins.specs import Spec
from rescorer.ranking.normalised_metric import NormalisedMetric
from rescorer.ranking.ranker import Ranker
from rescorer.ranking.rescoring import checked_writer
from rescorer.ranking.weights_file import WeightsFile, read_weights, write_weights
from rescorer.runtime.arrays import Array
from rescorer.runtime.keys import remembered
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import current_guard, guarded, guarded_method
from rescorer.text.pieces import spelled, whole_characters
from rescorer.text.scripts import has_script
from rescorer_plugins.speech import inputs
from rescorer_plugins.speech.calibration import CALIBRATION_KEYS, Calibration
from rescorer_plugins.speech.contracts import Options, Utterance, UtteranceSearcher
from rescorer_plugins.speech.ctc.frames import as_array, is_batch, matrices
from rescorer_plugins.speech.ctc.label_files import LabelSource, file_in, read_labels
from rescorer_plugins.speech.ctc.labels import word_mark_for
from rescorer_plugins.speech.ctc.searcher import FrameSearcher, IncrementalSearch
from rescorer_plugins.speech.decoder import (
    SearchedUtterance,
    Settings,
    Speech,
    SpeechDecoder,
    summed,
)
from rescorer_plugins.speech.defaults import CANDIDATES, FORMAT_BY_EXTENSION
from rescorer_plugins.speech.error_rates import default_metric
from rescorer_plugins.speech.lattices.searcher import LatticeSearcher
from rescorer_plugins.speech.lattices.word_lattice import WordLattice
from rescorer_plugins.speech.listed_words import ListedSpellings, read_phrases

MAX_BEAM, MAX_CANDIDATES = 100_000, 10_000
_APPLICATION = "asr"
_FRAMES_TO_FIND_BLANK = 50


def decode(
    emissions: Any,
    labels: LabelSource | None = None,
    models: Models = None,
    *,
    lengths: Sequence[int] | Any | None = None,
    k: int = CANDIDATES,
    **options: Any,
) -> list[Candidate] | list[list[Candidate]]:
    """Return the `k` best transcripts of one utterance, or such a list for each of several.

    The `options` are those of `Decoder`.
    """
    return Decoder(labels, models, **options).decode(emissions, lengths=lengths, k=k)


class Decoder:
    """Decodes the output of one recogniser. The options are those of `rescorer decode`."""

    @guarded_method
    def __init__(
        self,
        labels: LabelSource | None = None,
        models: Models = None,
        *,
        weights: Mapping[str, float] | FilePath | None = None,
        words: FilePath | Iterable[str] | None = None,
        beam: int | None = None,
        blank: int | str | None = None,
        word_mark: str | None = None,
        scale: str | None = None,
        frame_seconds: float | None = None,
        acoustic_scale: float | None = None,
        metric: Spec | None = None,
        normalise: str | None = None,
        ignore_case: bool = False,
        ignore_punctuation: bool = False,
        language: str | None = None,
        tokenizer: Spec | None = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> None:
        check_count("--beam", beam, MAX_BEAM)
        check_normaliser(normalise)
        numbers = {"--frame-seconds": frame_seconds, "--acoustic-scale": acoustic_scale}
        for name, value in numbers.items():
            check_type(name, value, Real | None, "a number")
            if value is not None and not 0 < value < math.inf:
                raise RescorerError(f"{name} is {value}. Give a number above 0.")
        self._options = Options(
            labels, beam, blank, word_mark, scale, frame_seconds, acoustic_scale, encoding
        )
        phrases = read_phrases(words, encoding)
        self._models, self._tokenizer, self._named_language = listed(models), tokenizer, language
        self._load(language and language_named(language))
        self._metric = metric, normalise, ignore_case, ignore_punctuation
        self.settings = _settings_from(weights)
        self._spellings = ListedSpellings(phrases, self._language, self._model)
        self._decoder: SpeechDecoder | None = None
        self._folder: Path | None = None

    def _load(self, language: str | None) -> None:
        """Load the models. The search gets none for `-m none`, or if there is no default."""
        named = [model for model in self._models if model != NO_MODEL]
        wants_none = len(named) < len(self._models)
        if not (wants_none or self._models or has_default_model(language or DEFAULT_LANGUAGE)):
            log.warning("The language %s has no default model. Give one with -m.", language)
            wants_none = True
        if wants_none:
            self._model, self._others = empty_model(), [*map(load_model, named)]
        else:
            self._model, self._others = _loaded(versioned(named), language, self._tokenizer)
        self._user_named_model = len(self._others) < len(self._models)
        self._language = language or self._model.language

    @guarded_method
    def decode(
        self, emissions: Any, *, lengths: Sequence[int] | Any | None = None, k: int = CANDIDATES
    ) -> list[Candidate] | list[list[Candidate]]:
        """Decode a matrix, a batch, a list or dict of matrices, or files of frames or lattices."""
        check_count("k", k, MAX_CANDIDATES)
        utterances, is_one = self._utterances(emissions, lengths)
        utterances, example = inputs.with_example(utterances)
        if example is None:
            return []
        decoded = self.prepared(example).decode(utterances, self.settings, k, first_pass=False)
        lists = [each.best(k) for each in decoded]
        return lists[0] if is_one else lists

    @guarded_method
    def stream(self) -> "Stream":
        """Start an utterance whose frames come piece by piece."""
        return Stream(self.prepared(Utterance("0", "the frames", None)), self.settings)

    @guarded_method
    def tune(
        self,
        emissions: Any,
        references: Iterable[str] | FilePath,
        *,
        lengths: Sequence[int] | Any | None = None,
        seed: int = 0,
        regularisation: float = REGULARISATION,
    ) -> dict[str, float]:
        """Fit the weights and the confidences to some utterances, and return the weights.

        `references` has a text for each utterance, or is the path of a file of them.
        """
        utterances = [*self._utterances(emissions, lengths)[0]]
        if isinstance(references, str | os.PathLike):
            utterances = [*inputs.with_references(utterances, [references], self._options.encoding)]
        else:
            utterances = _with_texts(utterances, references)
        self.fit(utterances, seed, regularisation)
        return self.settings.weights

    @guarded_method
    def save(self, path: FilePath) -> None:
        """Write the weights and the calibration, for `weights` and `--weights`."""
        with writing(path) as stream:
            self.write(stream)

    # The members from here on serve the command, which streams its input and its output.

    def write(self, stream: BinaryIO) -> None:
        if not (weights := self.weights):
            raise RescorerError("This decoder has no weights of its own. Call tune first.")
        calibration = dict(zip(CALIBRATION_KEYS, self.settings.calibration, strict=True))
        write_weights(WeightsFile(weights, _APPLICATION, thresholds=calibration), stream)

    def fit(self, utterances: Sequence[Utterance], seed: int, regularisation: float) -> None:
        example = inputs.with_example(utterances)[1] or utterances[0]
        self.settings = self.prepared(example).tune(utterances, seed, regularisation)

    @property
    def weights(self) -> dict[str, float]:
        """The given weights, completed by the first utterance's defaults once it has been read."""
        given = self.settings.weights
        return self._decoder.weights(given) if self._decoder else given

    def read(self, paths: Sequence[FilePath]) -> Iterator[Utterance]:
        files = inputs.files_of(paths)
        self._folder = Path(files[0]).parent
        return inputs.read_utterances(files, self._options)

    def _utterances(self, given: Any, lengths: Any) -> tuple[Iterator[Utterance], bool]:
        """Return the utterances of any input, and whether the input was a single matrix."""
        given = getattr(given, "logits", given)  # This is the output of a Hugging Face network.
        if paths := paths_among(given):
            return self.read(paths), False
        if isinstance(given, Iterator):
            given = [*given]
        if isinstance(given, Mapping):
            named = {str(id): as_array(each, str(id)) for id, each in given.items()}
        elif isinstance(given, list | tuple) and (not given or is_batch(given)):
            named = {str(n): as_array(each, f"utterance {n}") for n, each in enumerate(given)}
        else:
            batch = matrices(array := as_array(given, "emissions"), lengths, "emissions")
            if array.ndim == 2:
                return iter([Utterance("0", "emissions", batch[0])]), True
            return (Utterance(str(n), f"utterance {n}", m) for n, m in enumerate(batch)), False
        if lengths is not None:
            raise ArgumentError("lengths is for a padded batch. Cut each of these arrays instead.")
        return (_single_utterance(id, array) for id, array in named.items()), False

    def prepared(self, first: Utterance) -> SpeechDecoder:
        """Return the decoder. On the first call, make the search that suits this utterance."""
        if self._decoder is None:
            searcher = self._searcher(first)
            models = [self._model, *self._others] if has_words(self._model) else self._others
            ranker = Ranker(Speech(), models, language=self._language)
            metric, normalise, ignore_case, ignore_punctuation = self._metric
            ranker.metric = NormalisedMetric(
                metric or default_metric(self._language),
                self._language,
                normalise,
                case=ignore_case,
                punctuation=ignore_punctuation,
                is_spoken=True,
                has_one_case=searcher.single_case,
            )
            self._decoder = SpeechDecoder(searcher, ranker, first, self._spellings)
        return self._decoder

    def _searcher(self, first: Utterance) -> UtteranceSearcher:
        options, spoken = self._options, self._spellings.spoken
        if isinstance(first.content, WordLattice):
            if options.blank is not None or options.word_mark or options.scale:
                raise RescorerError("--blank, --word-mark and --scale are only for CTC output.")
            self._suit_model(first.content.vocabulary)
            return LatticeSearcher(self._model, self._user_named_model, options, [*chain(*spoken)])
        if options.acoustic_scale:
            raise RescorerError("--acoustic-scale is for lattices. For CTC output, give --weights.")
        labels = options.labels
        if labels is None and self._folder:
            labels = file_in(self._folder)
        if labels is None:
            raise RescorerError(
                f"{first.where}: CTC output needs its labels. Give --labels with the network's "
                "vocab.json, or with its name on Hugging Face."
            )
        found = read_labels(labels, self._options.encoding, self._named_language)
        self._suit_model(spelled(found.pieces, word_mark_for(found)), found.pieces)
        return FrameSearcher(self._model, self._user_named_model, options, found, spoken)

    def _suit_model(self, texts: Sequence[str], labels: Sequence[str] = ()) -> None:
        """Adapt the search's model to the words or labels of the input.

        Unless the user named a model or a language, load the default model for their script.
        """
        letters = whole_characters(" ".join({*"".join(texts)}))
        if not (self._user_named_model or self._named_language or letters.isascii()):
            if has_script(letters, (language := language_by_script(letters)).script):
                self._load(language.code)
            else:
                log.warning("No default model knows the script of this input. Give one with -m.")
                self._model = empty_model()
        if not self._tokenizer:
            self._model = _with_own_pieces(self._model, tuple(labels))


class Stream:
    """An utterance whose frames come piece by piece. Memory grows only with its transcript."""

    def __init__(self, decoder: SpeechDecoder, settings: Settings) -> None:
        if not isinstance(decoder.searcher, FrameSearcher):
            raise RescorerError("This decoder has read lattices. Make another for frames.")
        self._decoder, self._settings = decoder, settings
        self._searcher, self._weights = decoder.searcher, decoder.weights(settings.weights)
        request = decoder.request(settings, 1)
        self._search = IncrementalSearch(
            self._searcher, summed(self._weights), request, "the stream"
        )
        self._held: list[Array] = []
        self._guard = current_guard()

    def feed(self, frames: Any) -> None:
        """Read the next frames, as a matrix with a row for each."""
        array = as_array(getattr(frames, "logits", frames), "the stream")
        if not array.size:
            return
        matrix = _single_utterance("the stream", array[None] if array.ndim == 1 else array).content
        is_early = sum(map(len, self._held)) < _FRAMES_TO_FIND_BLANK
        if is_early and self._searcher.must_find_blank(matrix.shape[1]):
            self._held.append(matrix.copy())
        else:
            self._release()
            self._search.feed(matrix)

    def _release(self) -> None:
        """Search the first frames, which were held until there were enough to show the blank."""
        held, self._held = self._held, []
        if held:
            self._search.feed(np.vstack(held))

    @property
    def frame_seconds(self) -> float | None:
        """The time from one frame to the next, if it was given or the network's files tell it."""
        return self._searcher.frame_seconds

    @property
    def text(self) -> str:
        """The best transcript so far. Later frames may still change its end."""
        return self._search.result(1).candidates[0].text

    def finish(self, k: int = CANDIDATES) -> list[Candidate]:
        """Return the `k` best transcripts of all the frames."""
        check_count("k", k, MAX_CANDIDATES)
        self._release()
        found = self._search.result(self._decoder.request(self._settings, k).n_best)
        result = SearchedUtterance(Utterance("0", "the stream", None), found, self._weights)
        return next(self._decoder.rank([result], self._settings.calibration)).best(k)

    def save(self, path: FilePath, format: str | None = None) -> None:
        """Write what `finish` gives, in a `format` or in that of the path's extension."""
        name = uncompressed(path)
        format = format or FORMAT_BY_EXTENSION.get(name.suffix.lower(), "jsonl")
        writer = checked_writer(format, None, None)
        found = CandidateList(self.finish(), fields={"id": name.stem}, where="the stream")
        with guarded(self._guard), writing(path) as stream:
            writer.write([found], stream)


def _single_utterance(id: str, array: Any) -> Utterance:
    where = f"utterance {id}" if id.isdecimal() else id
    if len(batch := matrices(array, None, where)) != 1:
        raise RescorerError(f"{where}: this is a batch. Give one matrix of frames by labels.")
    return Utterance(id, where, batch[0])


def _with_texts(utterances: Sequence[Utterance], references: Iterable[str]) -> list[Utterance]:
    """Give each utterance its reference, from a list in their order or from a dict by their ids."""
    if isinstance(references, Mapping):
        references = [references[each.id] for each in utterances if each.id in references]
    if len(texts := as_texts("references", references)) != len(utterances) or not texts:
        raise RescorerError(
            f"There are {len(utterances):,} utterances and {len(texts):,} references. Give "
            "one reference for each, and at least one."
        )
    return [u._replace(references=(text,)) for u, text in zip(utterances, texts, strict=True)]


def _loaded(
    models: Versioned, language: str | None, tokenizer: Spec | None
) -> tuple[NgramModel, list[Scorer]]:
    if tokenizer:
        return search_models([load_model(model, tokenizer) for model, _ in models], language)
    return _kept(models, language)


@remembered
def _kept(models: Versioned, language: str | None) -> tuple[NgramModel, list[Scorer]]:
    """Load models once, so that a later call finds the lexicon that was built for them."""
    return search_models(shared_models(models), language)


_with_own_pieces = remembered(with_own_pieces)


def _settings_from(given: Mapping[str, float] | FilePath | None) -> Settings:
    if isinstance(given, str | os.PathLike):
        saved = read_weights(given)
        fitted = map(saved.thresholds.get, CALIBRATION_KEYS, Calibration())
        return Settings(dict(saved.weights or {}), Calibration(*fitted))
    check_type("weights", given, Mapping | None, "a dict, or the path of a weights file")
    for weight in (given or {}).values():
        check_type("weights", weight, Real, "a number for each name")
    return Settings(dict(given or {}))


def warm_up() -> None:
    labels = ["<pad>", "|", "a", "b"]
    decode(-4 * (1 - np.eye(len(labels))), labels)
