"""Does the work of a first run ahead: builds the default models, and compiles the engine."""

from collections.abc import Callable
from functools import partial

from rescorer.api.ranking import rescore
from rescorer.errors import MissingExtra
from rescorer.ngram.training import train
from rescorer.plugins.languages import installed_languages
from rescorer.plugins.loading import default_model, has_default_model, load_model
from rescorer.plugins.registry import registry
from rescorer.runtime import kernels
from rescorer.runtime.executor import open_executor
from rescorer.runtime.notes import log
from rescorer.runtime.progress import progress

_LINES = ["a b c", "a c b", "b a"]


def prepare() -> None:
    """Run a small job of each common kind, side by side, so that the caches hold what they need."""
    jobs: dict[str, Callable[[], object]] = {
        entry.name: warm_up for entry, warm_up in registry().load_all("warm_up")
    }
    for language in installed_languages():
        if has_default_model(language.code):
            jobs[language.name or language.code] = partial(load_model, default_model(language.code))
    jobs["rescore"] = _train_and_rescore

    def run(name: str) -> None:
        try:
            jobs[name]()
        except MissingExtra as error:
            log.warning("%s is not prepared. %s", name, error)

    kernels.interpreter_budget = 0  # Otherwise jobs this small would be interpreted.
    with open_executor(None) as executor, progress("Preparing", len(jobs)) as advance:
        for _ in executor.map(run, [*jobs], fork_safe=True):
            advance(1)


def _train_and_rescore() -> None:
    train(_LINES, order=3, smoothing="witten-bell").score(_LINES)
    lists = [{"candidates": _LINES, "reference": line} for line in _LINES]
    for metric in ("wer", "chrf"):
        rescore(lists, tune=lists, metric=metric).summary()
