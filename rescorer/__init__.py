"""Pick the most likely of several candidate sentences.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rescorer.api import check, correct, fit, load, mix, pinyin, prune, rank, rescore, tune
    from rescorer.api.preparing import prepare
    from rescorer.errors import RescorerError
    from rescorer.experiment.evaluation import evaluate
    from rescorer.neural.training import train_neural
    from rescorer.ngram.training import train
    from rescorer.plugins.hookspecs import hookimpl
    from rescorer.ranking.inputs.generated import lists_from
    from rescorer_plugins.speech.api import Decoder, decode
    from rescorer_plugins.spelling.context_training import train_context
    from rescorer_plugins.trends.api import trends

__all__ = [
    "Decoder",
    "RescorerError",
    "check",
    "correct",
    "decode",
    "evaluate",
    "fit",
    "hookimpl",
    "lists_from",
    "load",
    "mix",
    "pinyin",
    "prepare",
    "prune",
    "rank",
    "rescore",
    "train",
    "train_context",
    "train_neural",
    "trends",
    "tune",
]
_MODULES = {
    "Decoder": "api.speech",
    "RescorerError": "errors",
    "decode": "api.speech",
    "evaluate": "experiment.evaluation",
    "hookimpl": "plugins.hookspecs",
    "lists_from": "ranking.inputs.generated",
    "prepare": "api.preparing",
    "train": "ngram.training",
    "train_context": "api.context",
    "train_neural": "neural.training",
    "trends": "api.history",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _MODULES.get(name, "api")
    return getattr(import_module(f"rescorer.{module}"), name)


def __dir__() -> list[str]:
    return __all__
