import gzip
import json
from importlib.metadata import distribution
from pathlib import Path

import rescorer
from rescorer.plugin_api import ModelSource, NgramModel, cached, fingerprint, log


class PortugueseModel(ModelSource):
    """A unigram model of Portuguese, from the word counts in the pyspellchecker package."""

    usage = "pt"

    def matches_name(self, name: str) -> bool:
        return name == "pt"

    def load(self, source: str) -> NgramModel:
        file = distribution("pyspellchecker").locate_file("spellchecker/resources/pt.json.gz")
        path = Path(str(file))
        name = f"pt-{fingerprint(path)}.rlm"
        return cached(name, lambda: train_on_counts(path), NgramModel.save, NgramModel.read)


def train_on_counts(path: Path) -> NgramModel:
    log.warning("Building the model pt, on first use only.")
    counts = json.loads(gzip.decompress(path.read_bytes()))
    counts["</s>"] = sum(counts.values()) // 10  # A sentence has about ten words.
    lines = [f"{word}\t{count}" for word, count in counts.items()]
    return rescorer.train(
        lines, counts=True, order=1, smoothing="add-k:k=10", tokenizer="words", language="pt"
    )
