from collections.abc import Mapping
from typing import ClassVar

from rescorer.plugins.contracts import Application
from rescorer.plugins.languages import primary_language

_WRITTEN_WITHOUT_SPACES = {"zh", "zho", "cmn", "yue", "ja", "th", "lo", "km", "my"}


class SpeechRecognition(Application):
    """Rescores the N-best lists of a speech recogniser."""

    features = (
        *("scores", "margin:by_rank=true", "copies", "dropped-letters"),
        *("length", "punctuation", "system"),
    )
    # benchmarks/asr.py shows how these do on each set of lists.
    weights: ClassVar[Mapping[str, float]] = {
        "margin": 1.0,
        "copies": 0.5,
        "dropped_letters": -0.14,
        "lm": 0.07,
        "oov": -0.28,
        "consensus": 0.15,
    }
    sample_task = """\
# asr:
#   tune: dev.jsonl           # Candidate lists with references.
#   test: test.jsonl
"""
    with_model_only = ("copies",)
    has_first_pass = is_spoken = True

    def metric(self, language: str) -> str:
        return "cer" if primary_language(language) in _WRITTEN_WITHOUT_SPACES else "wer"
