"""What each kind of plugin must do."""

from rescorer.plugins.contracts.language import Language
from rescorer.plugins.contracts.markup import Markup
from rescorer.plugins.contracts.ranking import Application, Feature, Format, Metric
from rescorer.plugins.contracts.scorer import ModelSource, Scorer
from rescorer.plugins.contracts.smoothing import Smoothing
from rescorer.plugins.contracts.tokenizer import Tokenizer
from rescorer.plugins.contracts.trainer import Trainer

__all__ = [
    "Application",
    "Feature",
    "Format",
    "Language",
    "Markup",
    "Metric",
    "ModelSource",
    "Scorer",
    "Smoothing",
    "Tokenizer",
    "Trainer",
]
