from collections.abc import Callable
from pathlib import Path

from rescorer.plugin_api import ModelSource, Scorer


class HuggingFace(ModelSource):
    """hf:NAME_OR_FOLDER, a causal or masked model of Hugging Face. It needs the neural extra."""

    usage = "hf:NAME"

    def matches_name(self, name: str) -> bool:
        return name.startswith("hf:")

    def with_paths(self, name: str, resolve: Callable[[str], Path]) -> str:
        folder = resolve(name.removeprefix("hf:"))
        return f"hf:{folder}" if folder.is_dir() else name

    def load(self, source: str) -> Scorer:
        from rescorer_plugins.models.neural.checkpoint import Checkpoint
        from rescorer_plugins.models.neural.scorer import NeuralScorer

        return NeuralScorer(Checkpoint(source.removeprefix("hf:")))
