"""Contract tests for applications, and for languages with their correctors."""

from collections.abc import Sequence

import numpy as np

from rescorer.api import load
from rescorer.decoding.models import search_models
from rescorer.plugins.contracts import Application
from rescorer.plugins.languages import (
    check_language_code,
    checked_language,
    find_language,
    installed_languages,
)
from rescorer.plugins.loading import Model, default_model, listed, load_models
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.ranking.ranker import Ranker
from rescorer.testing.common import TEXTS, errors_as_failures, require
from rescorer.testing.models import check_model, check_tokenizer
from rescorer.testing.ranking import sample_lists
from rescorer_plugins.pinyin.contracts import ConversionApplication
from rescorer_plugins.pinyin.transliterator import Transliterator
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.detection import LanguageDetector, can_be_told_apart
from rescorer_plugins.spelling.correction.weights import SECOND, THRESHOLD


@errors_as_failures()
def check_application(
    application: Spec, model: Model | None = None, texts: Sequence[str] = TEXTS
) -> None:
    """It ranks and tunes, or corrects or converts each text alike in a batch and alone.

    `model` is the language model to work with, which is by default that of the language.
    """
    plugin: Application = registry().create("application", application)
    if isinstance(plugin, CorrectionApplication):
        _check_corrector(Corrector(plugin, *search_models(listed(model), None)), texts)
    elif isinstance(plugin, ConversionApplication):
        models = search_models(listed(model), plugin.language)
        _check_transliterator(Transliterator(plugin, *models), texts)
    else:
        _check_ranker(Ranker(plugin, load_models(model)), texts)


def _check_ranker(ranker: Ranker, texts: Sequence[str]) -> None:
    for item in ranker.rank(sample_lists(texts)):
        totals = [candidate.total for candidate in item.candidates]
        require(np.isfinite(totals).all(), f"the untuned weights give the totals {totals}")
    columns = {*item.candidates[0].features}
    known = columns | {name.partition(":")[0] for name in columns} | {"consensus"}
    unused = sorted(n for n in ranker.application.weights if n.partition(":")[0] not in known)
    require(not unused, f"no feature has the weights {unused}")
    ranker.tune(sample_lists(texts))


def _check_transliterator(transliterator: Transliterator, texts: Sequence[str]) -> None:
    together = [*transliterator.convert(texts)]
    require(len(together) == len(texts), "the lattice must have one sentence for each text")
    for text, candidates in zip(texts, together, strict=True):
        require(candidates, f"the lattice of {text!r} has no path from its start to its end")
        [alone] = transliterator.convert([text])
        require(alone[0].text == candidates[0].text, f"{text!r} depends on the rest of its batch")


def _check_corrector(corrector: Corrector, texts: Sequence[str]) -> None:
    for name in (THRESHOLD, SECOND + THRESHOLD):
        require(0 <= corrector.weights.get(name, -1) <= 1, f"the weights need a {name} from 0 to 1")
    for text, together in zip(texts, corrector.correct_all(texts), strict=True):
        alone = corrector.correct(text)
        require(together.text == alone.text, f"{text!r} depends on the rest of its batch")
        for edit in (*alone.edits, *alone.suggestions):
            require(0 <= edit.start <= edit.end <= len(text), f"{edit} lies outside {text!r}")
            require(0 <= edit.confidence <= 1, f"{edit} has no valid confidence")
            changes = edit.replacement != edit.original or not edit.alternatives
            require(changes, f"{edit} replaces some text with itself")


@errors_as_failures()
def check_language(code: str, texts: Sequence[str] = TEXTS) -> None:
    """Its model, tokenizer and correctors pass their tests, and it is told from other languages.

    Its `sample` must be recognised as this language, and the corrector must find fault with it.
    """
    check_language_code(code)
    registry().choose("language", code)
    language, model = (
        checked_language(registry().entries("language")[code]),
        load(default_model(code)),
    )
    texts = [*texts, language.sample]
    check_model(model, texts)
    check_tokenizer(language.tokenizer, texts)
    require(find_language(model.language).code == code, f"its model's language is {model.language}")
    words = language.common_words
    require(
        all([word] == word.lower().split() for word in words),
        "common_words must be single words in lower case",
    )
    installed = installed_languages()
    for other in (each for each in installed if each.code != code and each.common_words):
        require(can_be_told_apart(language, other), f"it needs common_words, like {other.code}")
    for each in installed:
        others = [other for other in installed if other is not each]
        found = LanguageDetector([*others, each]).language_of(each.sample)
        if code in (each.code, found):
            require(found == each.code, f"the sample of {each.code} is taken for {found}")
    correctors = {}
    for app in ("homophones", "spelling"):
        application = registry().create("application", app)
        is_corrector = isinstance(application.for_language(code), CorrectionApplication)
        require(is_corrector, "corrector must return a CorrectionApplication, or None")
        correctors[app] = Corrector(application, *search_models([model], code))
        _check_corrector(correctors[app], texts)
    correction = correctors["spelling"].correct(language.sample)
    require(correction.edits or correction.suggestions, "its sample must have a misspelling")
