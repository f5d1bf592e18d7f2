"""Which error rate suits a language."""

from rescorer.plugins.languages import primary_language

_WRITTEN_WITHOUT_SPACES = {"zh", "zho", "cmn", "yue", "ja", "th", "lo", "km", "my"}


def default_metric(language: str) -> str:
    return "cer" if primary_language(language) in _WRITTEN_WITHOUT_SPACES else "wer"
