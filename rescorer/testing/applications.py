"""Contract tests for applications, and for languages with their correctors."""

from collections.abc import Sequence

import numpy as np

from rescorer.api import load
from rescorer.plugins.contracts import Application
from rescorer.plugins.contracts.ranking import LISTS
from rescorer.plugins.languages import check_language_code, checked_language, find_language
from rescorer.plugins.loading import Model, default_model, load_models
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec
from rescorer.ranking.ranker import Ranker
from rescorer.testing.common import TEXTS, errors_as_failures, require
from rescorer.testing.models import check_model, check_tokenizer
from rescorer.testing.ranking import sample_lists

# These features appear only with an option, or with documents.
_OPTIONAL = {"consensus", "document", "listed", "recombined"}


@errors_as_failures()
def check_application(
    application: Spec, model: Model | None = None, texts: Sequence[str] = TEXTS
) -> None:
    """Check that it ranks and tunes, or corrects or converts alike in a batch and alone.

    `model` is the language model to work with, which is by default that of the language.
    """
    plugin: Application = registry().create("application", application)
    if plugin.task == LISTS:
        _check_ranker(Ranker(plugin, load_models(model)), texts)
    registry().load("task", plugin.task)
    _run_further_tests(plugin, model, texts)


def _run_further_tests(plugin: object, model: Model | None, texts: Sequence[str]) -> None:
    """Run the tests that applications give for their own contracts."""
    for _, test in registry().load_all("contract_test"):
        test(plugin, model, texts)


def _check_ranker(ranker: Ranker, texts: Sequence[str]) -> None:
    for item in ranker.rank(sample_lists(texts)):
        totals = [candidate.total for candidate in item.candidates]
        require(np.isfinite(totals).all(), f"the untuned weights give the totals {totals}")
    columns = {*item.candidates[0].features}
    known = columns | {name.partition(":")[0] for name in columns} | _OPTIONAL
    unused = sorted(n for n in ranker.application.weights if n.partition(":")[0] not in known)
    require(not unused, f"no feature has the weights {unused}")
    ranker.tune(sample_lists(texts))


@errors_as_failures()
def check_language(code: str, texts: Sequence[str] = TEXTS) -> None:
    """Its model, tokenizer and correctors pass their tests, and it is told from other languages.

    Its `sample` must be recognised as this language, and the corrector must find fault with it.
    """
    check_language_code(code)
    registry().choose("language", code)
    language = checked_language(registry().entries("language")[code])
    model = load(default_model(code))
    texts = [*texts, language.sample]
    check_model(model, texts)
    check_tokenizer(language.tokenizer, texts)
    require(find_language(model.language).code == code, f"its model's language is {model.language}")
    are_words = all([word] == word.lower().split() for word in language.common_words)
    require(are_words, "common_words must be single words in lower case")
    _run_further_tests(language, model, texts)
