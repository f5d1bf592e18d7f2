"""The functions of the public API, which the commands are built on too. See docs/python.md."""

from rescorer.api.models import load, load_ngrams, mix, prune
from rescorer.api.ranking import rank, rescore
from rescorer.api.tuning import fit, tune
from rescorer.plugins.loading import Model, Models, load_models

__all__ = [
    "Model",
    "Models",
    "fit",
    "load",
    "load_models",
    "load_ngrams",
    "mix",
    "prune",
    "rank",
    "rescore",
    "tune",
]
