"""The functions of the public API, which the commands are built on too."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rescorer.correction.contracts import Correction
from rescorer.correction.loading import Confusions, Words, load_corrector
from rescorer.defaults import DEFAULT_MODEL, REGULARISATION
from rescorer.errors import RescorerError
from rescorer.io.corpus import Corpus
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import FilePath
from rescorer.ngram.loading import versioned
from rescorer.ngram.model import NgramModel
from rescorer.ngram.scorer import NgramScorer
from rescorer.ngram.transforms import interpolation, pruning
from rescorer.plugins.contracts import Application, Scorer
from rescorer.plugins.contracts.candidates import Candidate, CandidateList
from rescorer.plugins.loading import default_model, open_model
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.ranking.inputs.lists import Lists, read_lists
from rescorer.ranking.ranker import Ranker
from rescorer.transliteration.transliterator import load_transliterator

if TYPE_CHECKING:
    from rescorer.checking.findings import Finding

Model = Scorer | FilePath
Models = Model | Sequence[Model] | None


class _Likelihood(Application):
    """Sentences in no particular order, which only the models judge."""

    weights = {"lm": 1.0}  # noqa: RUF012
    untuned_note = None


def load(model: FilePath = DEFAULT_MODEL, *, tokenizer: Spec | None = None) -> Scorer:
    """Load a model by name or path. `tokenizer` replaces an n-gram model's own."""
    scorer = open_model(model)
    if tokenizer and isinstance(scorer, NgramScorer):
        return scorer.configured(tokenizer=tokenizer)
    return scorer


def mix(
    models: Sequence[Model],
    weights: Sequence[float] | None = None,
    *,
    held_out: Corpus | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> NgramModel:
    """Interpolate n-gram models, with weights that are given, fitted to held-out text, or equal."""
    if weights is not None and held_out is not None:
        raise RescorerError("Give --weights or --held-out, not both.")
    parts = [load_ngrams(model) for model in load_models(models)]
    interpolation.check_mixable(parts)
    if held_out is not None:
        weights = interpolation.fit_weights(parts, held_out, encoding)
    return interpolation.interpolate(parts, [1] * len(parts) if weights is None else weights)


def prune(model: Model, *, threshold: float | None = None, size: int | None = None) -> NgramModel:
    """Prune by relative entropy: to a threshold, or to a number of n-grams."""
    return pruning.prune(load_ngrams(model), threshold, size)


def load_ngrams(model: Model, tokenizer: Spec | None = None) -> NgramModel:
    scorer = model if isinstance(model, Scorer) else load(model, tokenizer=tokenizer)
    if not isinstance(scorer, NgramModel):
        raise RescorerError(
            f"The model {scorer.name} can only score text, and this needs its n-grams. "
            "Give an .rlm, ARPA or Sphinx model."
        )
    return scorer


def rank(sentences: Iterable[str], models: Models = None) -> list[Candidate]:
    """The sentences by their log probability, best first. Several models are averaged."""
    if isinstance(sentences, str):
        raise TypeError("rank takes a list of sentences, not one string")
    candidates = [Candidate(text) for text in sentences]
    if not candidates:
        return []
    scorers = load_models(models)
    [ranked] = Ranker(_Likelihood(), scorers).rank([CandidateList(candidates)])
    return ranked.candidates


def rescore(
    lists: Lists,
    models: Models = None,
    *,
    weights: Mapping[str, float] | FilePath | None = None,
    app: str | None = None,
    consensus: bool | None = None,
    format: Spec | None = None,
    references: Sequence[FilePath] | FilePath = (),
    source: FilePath | None = None,
    keep_marks: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[CandidateList]:
    """Stream the lists of files, or records like our JSON Lines, with the best first."""
    if isinstance(weights, str | os.PathLike):
        from rescorer.ranking.weights_file import read_weights

        saved = read_weights(weights)
        weights, app = saved.weights, app or saved.app
    given = read_lists(lists, format, references, source, encoding, keep_marks)
    application = registry().create("application", app or given.application)
    return Ranker(application, load_models(models), weights, consensus=consensus).rank(
        given.lists()
    )


def tune(
    lists: Lists,
    models: Models = None,
    *,
    app: str | None = None,
    consensus: bool | None = None,
    metric: Spec | None = None,
    language: str | None = None,
    seed: int = 0,
    regularisation: float = REGULARISATION,
    format: Spec | None = None,
    references: Sequence[FilePath] | FilePath = (),
    source: FilePath | None = None,
    keep_marks: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> dict[str, float]:
    """The weights that do best on lists with references, to pass to `rescore`."""
    given = read_lists(lists, format, references, source, encoding, keep_marks)
    application = registry().create("application", app or given.application)
    ranker = Ranker(
        application,
        load_models(models, None, language),
        metric=metric,
        language=language,
        consensus=consensus,
    )
    return ranker.tune(given.lists(), seed, regularisation)


def correct(
    text: str,
    models: Models = None,
    *,
    app: str | None = None,
    language: str | None = None,
    threshold: float | None = None,
    words: Words = (),
    confusions: Confusions = (),
    weights: Mapping[str, float] | FilePath | None = None,
) -> Correction:
    """Correct a text's spelling. The first n-gram model searches, and others are a second pass."""
    corrector = load_corrector(_listed(models), app, weights, words, confusions, language)
    return corrector.correct(text, threshold)


def check(
    text: str,
    models: Models = None,
    *,
    markdown: bool = False,
    language: str | None = None,
    threshold: float | None = None,
    words: Words = (),
    doubtful: bool | None = None,
    config: FilePath | None = None,
) -> list["Finding"]:
    """What `rescorer check` reports. The arguments take the place of the settings in `config`."""
    from rescorer.checking.checker import checker_for
    from rescorer.checking.settings import CheckSettings, find_settings

    files, own = ([words], []) if isinstance(words, str | os.PathLike) else ([], [*words])
    settings = (find_settings(config=config) if config else CheckSettings()).updated(
        models=[*_listed(models)],
        language=language,
        threshold=threshold,
        doubtful=doubtful,
        dictionaries=files,
        words=own,
    )
    return checker_for(settings).check(text, markdown=markdown)


def pinyin(
    text: str, models: Models = None, *, top: int = 1, fuzzy: bool = False
) -> list[Candidate]:
    """The likeliest Chinese sentences for some pinyin, best first."""
    conversion = load_transliterator(
        "pinyin:fuzzy=true" if fuzzy else "pinyin", versioned(_listed(models))
    )
    [candidates] = conversion.convert([text], top)
    return candidates


def _listed(models: Models) -> Sequence[Model]:
    return [models] if isinstance(models, Scorer | str | os.PathLike) else models or []


def load_models(
    models: Models, tokenizer: Spec | None = None, language: str | None = None
) -> list[Scorer]:
    """Load any that are names or paths. Files of one name go by their paths."""
    models = [default_model(language)] if models is None else _listed(models)
    if not models:
        raise RescorerError("No model is given. Give one, or None for the default.")
    scorers = [m if isinstance(m, Scorer) else load(m, tokenizer=tokenizer) for m in models]
    names = Counter(scorer.name for scorer in scorers)
    for scorer, source in zip(scorers, models, strict=True):
        if names[scorer.name] > 1 and not isinstance(source, Scorer):
            scorer.name = Path(source).as_posix()
    return scorers
