"""Contract tests for plugin authors. Each takes a plugin's name and raises AssertionError.

def test_my_smoothing():
    rescorer.testing.check_smoothing("my-smoothing:weight=2")
"""

from rescorer.testing.applications import check_application, check_language
from rescorer.testing.markups import check_markup
from rescorer.testing.models import check_model, check_smoothing, check_tokenizer, check_trainer
from rescorer.testing.ranking import check_feature, check_format, check_metric

__all__ = [
    "check_application",
    "check_feature",
    "check_format",
    "check_language",
    "check_markup",
    "check_metric",
    "check_model",
    "check_smoothing",
    "check_tokenizer",
    "check_trainer",
]
