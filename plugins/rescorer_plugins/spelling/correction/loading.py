"""Makes correctors from what a user names. The last few are kept, so a second call is quick."""

from rescorer.decoding.models import language_of, search_models
from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError
from rescorer.ngram.model import NgramModel
from rescorer.plugins.languages import primary_language
from rescorer.plugins.loading import load_model, shared_models
from rescorer.plugins.registry import registry
from rescorer.runtime.keys import remembered
from rescorer_plugins.spelling.correction.contracts import CorrectionApplication
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.spec import CorrectorSpec


@remembered
def load_corrector(spec: CorrectorSpec) -> Corrector:
    """Make the corrector of one language: the one that is named, or else the first model's."""
    application = registry().create("application", spec.app)
    if not isinstance(application, CorrectionApplication):
        raise RescorerError(
            f"The application {spec.app} corrects nothing. Choose spelling or homophones."
        )
    models, weights = shared_models(spec.models), dict(spec.weights)
    ngrams = next((model for model in models if isinstance(model, NgramModel)), None)
    language = spec.language or (language_of(ngrams) if ngrams else DEFAULT_LANGUAGE)
    if not ngrams:
        earlier = application.for_language(primary_language(language)).model_for(weights)
        models += [load_model(earlier)] if earlier else []
    first, others = search_models(models, language)
    return Corrector(application, first, others, weights, spec.words, spec.confusions, language)
