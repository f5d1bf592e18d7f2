"""Makes correctors from what a user names. The last few are kept, so a second call is quick."""

from rescorer.decoding.models import language_of, search_models
from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.plugins.languages import find_language
from rescorer.plugins.loading import load_model, shared_models
from rescorer.plugins.registry import registry
from rescorer.runtime.keys import remembered
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.spec import CorrectorSpec


@remembered
def load_corrector(spec: CorrectorSpec) -> Corrector:
    """Make the corrector of one language: the one that is named, or otherwise the first model's."""
    application = registry().create("application", spec.app)
    if not isinstance(application, CorrectionApplication):
        raise RescorerError(
            f"The application {spec.app} corrects nothing. Choose spelling or homophones."
        )
    models, weights = shared_models(spec.models), dict(spec.weights)
    ngrams = next((model for model in models if isinstance(model, NgramModel)), None)
    language = spec.language or (language_of(ngrams) if ngrams else DEFAULT_LANGUAGE)
    # The model that the weights were tuned with is the default, unless the user gives another.
    tuned_with = spec.tuned_with if weights and not ngrams else None
    if tuned_with and tuned_with in _own_models(language):
        models.append(load_model(tuned_with))
    first, others = search_models(models, language)
    if tuned_with and tuned_with != first.name:
        log.warning(
            "The weights were tuned with the model %s, and %s is used. Give the former with -m.",
            tuned_with,
            first.name,
        )
    return Corrector(application, first, others, weights, spec.words, spec.confusions, language)


def _own_models(code: str) -> set[str | None]:
    """Name the models that come with a language. A weights file can choose only among these."""
    language = find_language(code)
    domain = language.domain()
    return {language.model, language.search_model, domain.model if domain else None}
