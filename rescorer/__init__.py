"""Pick the most likely of several candidate sentences.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rescorer.version import __version__ as __version__

if TYPE_CHECKING:
    from rescorer.api import fit, load, mix, prune, rank, rescore, tune
    from rescorer.api.preparing import prepare
    from rescorer.errors import RescorerError
    from rescorer.experiment.evaluation import evaluate
    from rescorer.neural.training import train_neural
    from rescorer.ngram.training import train
    from rescorer.plugins.hookspecs import hookimpl
    from rescorer.ranking.inputs.generated import lists_from
    from rescorer_plugins.pinyin.api import pinyin
    from rescorer_plugins.speech.api import Decoder, decode
    from rescorer_plugins.speech.revising.api import revise
    from rescorer_plugins.spelling.api import check, correct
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
    "revise",
    "train",
    "train_context",
    "train_neural",
    "trends",
    "tune",
]
# The module of each of the host's own names. Applications give theirs through a hook.
_MODULES = {
    **dict.fromkeys(["fit", "load", "mix", "prune", "rank", "rescore", "tune"], "api"),
    "RescorerError": "errors",
    "evaluate": "experiment.evaluation",
    "hookimpl": "plugins.hookspecs",
    "lists_from": "ranking.inputs.generated",
    "prepare": "api.preparing",
    "train": "ngram.training",
    "train_neural": "neural.training",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(f"rescorer.{_MODULES[name]}"), name)
    # `from rescorer import errors` asks here before it imports the module.
    if name.isidentifier() and not name.startswith("_") and not find_spec(f"rescorer.{name}"):
        from rescorer.plugins.registry import registry

        if function := registry().entries("function").get(name):
            return function.load()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
