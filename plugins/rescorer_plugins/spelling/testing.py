"""The contract tests of the applications that correct text, and of languages' correctors."""

from collections.abc import Sequence

from rescorer.decoding.models import search_models
from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import installed_languages
from rescorer.plugins.loading import Model, listed
from rescorer.plugins.registry import registry
from rescorer.testing.common import require
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.detection import LanguageDetector, can_be_told_apart
from rescorer_plugins.spelling.correction.weights import SECOND, THRESHOLD


def check_correction(plugin: object, model: Model | None, texts: Sequence[str]) -> None:
    if isinstance(plugin, CorrectionApplication):
        _check_corrector(Corrector(plugin, *search_models(listed(model), None)), texts)
    elif isinstance(plugin, Language):
        _check_detection(plugin)
        _check_correctors(plugin, model, texts)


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


def _check_detection(language: Language) -> None:
    code, installed = language.code, installed_languages()
    for other in (each for each in installed if each.code != code and each.common_words):
        require(can_be_told_apart(language, other), f"it needs common_words, like {other.code}")
    for each in installed:
        others = [other for other in installed if other is not each]
        found = LanguageDetector([*others, each]).language_of(each.sample)
        if code in (each.code, found):
            require(found == each.code, f"the sample of {each.code} is taken for {found}")


def _check_correctors(language: Language, model: Model | None, texts: Sequence[str]) -> None:
    code, correctors = language.code, {}
    for app in ("homophones", "spelling"):
        application = registry().create("application", app)
        is_corrector = isinstance(application.for_language(code), CorrectionApplication)
        require(is_corrector, "corrector must return a CorrectionApplication, or None")
        correctors[app] = Corrector(application, *search_models(listed(model), code))
        _check_corrector(correctors[app], texts)
    correction = correctors["spelling"].correct(language.sample)
    require(correction.edits or correction.suggestions, "its sample must have a misspelling")
