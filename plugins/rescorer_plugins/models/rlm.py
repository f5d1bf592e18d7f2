from typing import BinaryIO

from rescorer.ngram.model_file import MAGIC as RLM_MAGIC
from rescorer.plugin_api import ModelSource, NgramModel


class Rlm(ModelSource):
    """rescorer's own memory-mapped .rlm files."""

    suffix = ".rlm"

    def matches_file(self, head: bytes) -> bool:
        return head.startswith(RLM_MAGIC[:4])  # Damage to the rest is reported on loading.

    def load(self, source: str) -> NgramModel:
        return NgramModel.read(source)

    def write(self, model: NgramModel, stream: BinaryIO) -> None:
        model.write(stream)
