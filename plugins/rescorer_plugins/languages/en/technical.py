"""Technical prose. benchmarks/build_technical.py makes its files from the manuals in Debian."""

import lzma
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import msgspec

from rescorer.plugin_api import Domain

FOLDER = Path(__file__).with_name("technical_data")
MODEL, DICTIONARY, RATIOS, WEIGHTS = (
    FOLDER / name for name in ("model.arpa.xz", "dictionary.txt", "ratios.json.xz", "weights.json")
)
# Errors are so rare in documents that most edits with a confidence under 0.6 are wrong.
_THRESHOLDS = {
    "threshold": 0.6,
    "threshold:accent": 0.8,
    "threshold:agreement": 0.5,
    "threshold:ambiguous": 1.1,
    "threshold:capitals": 0.9,
    "threshold:doubled": 0.8,
    "threshold:inflection": 0.95,
    "threshold:name": 0.95,
}


class TechnicalProse(Domain):
    model = "en-technical"
    least_confident = 0.87

    def weights(self) -> Mapping[str, float]:
        return {**msgspec.json.decode(WEIGHTS.read_bytes()), **_THRESHOLDS}

    def evidence(self, words: Mapping[str, int]) -> float:
        ratio_of = _ratios().get
        return sum(count * ratio_of(word, 0.0) for word, count in words.items())


@cache
def _ratios() -> dict[str, float]:
    """Return the log of each common word's frequency in the manuals over that in everyday text."""
    return msgspec.json.decode(lzma.decompress(RATIOS.read_bytes()))
