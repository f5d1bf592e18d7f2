from collections.abc import Mapping
from typing import ClassVar

from rescorer.plugin_api import Application


class Translation(Application):
    """Picks among the translations of one decoder or of several systems."""

    consensus = "consensus:chrf"
    features = ("scores", "margin", "length", "length-ratio", "system", consensus)
    # The decoder and the consensus decide, and fluency settles what they leave close.
    weights: ClassVar[Mapping[str, float]] = {"margin": 2.0, "consensus": 0.3, "lm": 0.01}
    has_first_pass = True
    sample_task = """\
# translation:
#   test: lists.jsonl
#   folds: 5                  # Cross-validate.
#   metrics: [bleu, chrf]
"""

    def metric(self, language: str) -> str:
        return "bleu"
