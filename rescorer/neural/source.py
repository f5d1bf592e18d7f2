"""Lets `-m` name the file of a neural model."""

from rescorer.io.tensor_files import has_key
from rescorer.plugins.contracts import ModelSource, Scorer


class NeuralFile(ModelSource):
    """Neural models from `train --architecture`, and mixtures with them. Needs the neural extra."""

    def matches_file(self, head: bytes) -> bool:
        return has_key(head, "rescorer-model")

    def load(self, source: str) -> Scorer:
        from rescorer.neural.model import NeuralModel

        return NeuralModel.read(source)
