"""What the file of a neural model says beside its arrays."""

from msgspec import Struct

from rescorer.io.tensor_files import TensorFormat
from rescorer.neural.components import Origin
from rescorer.ngram.settings import ModelSettings
from rescorer.text.writing import Style


class StoredShare(Struct):
    name: str
    weight: float
    origin: Origin


class Description(Struct):
    settings: ModelSettings
    style: Style
    unknown_rate: float
    """The share of the training text's tokens that are `<unk>`."""
    parts: list[StoredShare]


FORMAT = TensorFormat("rescorer-model", 1, Description, "Copy or train it again")
