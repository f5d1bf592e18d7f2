"""Does the work of a first run ahead: builds the default models, and compiles the engine."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rescorer.api.ranking import rescore
from rescorer.errors import MissingExtra
from rescorer.ngram.training import train
from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import installed_languages
from rescorer.plugins.loading import default_model, has_default_model, load_model
from rescorer.plugins.registry import registry
from rescorer.runtime import kernels
from rescorer.runtime.executor import open_executor
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress
from rescorer_plugins.pinyin.contracts import ConversionApplication
from rescorer_plugins.pinyin.transliterator import load_transliterator
from rescorer_plugins.speech.api import decode
from rescorer_plugins.spelling.api import correct

_LINES = ["a b c", "a c b", "b a"]


def prepare() -> None:
    """Run a small job of each common kind, side by side, so that the caches hold what they need."""
    languages = [each for each in installed_languages() if has_default_model(each.code)]
    jobs: list[Callable[[], object]] = [partial(_language, each) for each in languages]
    jobs += [_lists, _frames]
    kernels.interpreter_budget = 0  # Jobs this small would else be interpreted.
    with open_executor(None) as executor, progress("Preparing", len(jobs)) as advance:
        for _ in executor.map(lambda n: jobs[n](), range(len(jobs)), fork_safe=True):
            advance(1)


def _language(language: Language) -> None:
    try:
        load_model(default_model(language.code))
        correct(language.sample, language=language.code)
        if domain := language.domain():
            correct(language.sample, domain.model, language=language.code)
        for entry, plugin in registry().load_all("application"):
            if issubclass(plugin, ConversionApplication) and plugin.language == language.code:
                for top in (1, 2):
                    next(load_transliterator(entry.name, ()).convert(_LINES[:1], top))
    except MissingExtra as error:
        log.warning("%s is not prepared. %s", language.name or language.code, error)


def _lists() -> None:
    train(_LINES, order=3, smoothing="witten-bell").score(_LINES)
    lists = [{"candidates": _LINES, "reference": line} for line in _LINES]
    for metric in ("wer", "chrf"):
        rescore(lists, tune=lists, metric=metric).summary()


def _frames() -> None:
    labels = ["<pad>", "|", "a", "b"]
    decode(-4 * (1 - np.eye(len(labels))), labels)
