"""What each kind of plugin must do."""

from rescorer.contracts.ranking import Application, Feature, Format, Metric
from rescorer.contracts.scorer import ModelSource, Scorer
from rescorer.contracts.smoothing import Smoothing
from rescorer.contracts.tokenizer import Tokenizer

__all__ = [
    "Application",
    "Feature",
    "Format",
    "Metric",
    "ModelSource",
    "Scorer",
    "Smoothing",
    "Tokenizer",
]
