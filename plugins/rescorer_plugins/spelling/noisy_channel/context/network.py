"""The trained network and its file. It follows context2vec (Melamud et al. 2016), with a window.

The tokens on each side of a place give it a vector. Its dot product with a word's vector is the
word's *fit*: log P(word | both sides) - log P(word), up to a constant of the place.
"""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import BinaryIO, NamedTuple, NoReturn

import msgspec
import numpy as np
import safetensors.numpy

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, name_of, reading, writing
from rescorer.plugins.loading import check_replaceable
from rescorer.runtime.arrays import Array
from rescorer.runtime.keys import remembered
from rescorer_plugins.spelling.correction.contracts import ContextModel
from rescorer_plugins.spelling.noisy_channel.context.pieces import RESERVED, PieceIndex

REACH = 4
"""The number of tokens that the network sees on each side."""

_VERSION = 1
_MAX_INT8 = 127
_BLOCK = 2048


class Layers(NamedTuple):
    inputs: Array
    """The vector of each piece, as a part of a context."""
    hidden: Array
    projection: Array
    outputs: Array
    """The vector of each piece, as a part of the word that fills a place."""


class _Description(msgspec.Struct):
    version: int
    language: str
    scales: list[float]
    checksum: int


class ContextNetwork(ContextModel):
    """A network that is quantised to 8-bit integers.

    Sums of integers are exact in any order, so a fit does not depend on the rest of its batch.
    """

    normalised, fork_safe = False, True

    def __init__(
        self, pieces: Sequence[str], layers: Layers, scales: Sequence[float], language: str
    ) -> None:
        self.layers, self._scales, self.language = layers, scales, language
        self.pieces = PieceIndex(pieces)
        self.identity = f"{self._checksum():x}"

    @classmethod
    def quantised(cls, pieces: Sequence[str], layers: Layers, language: str) -> "ContextNetwork":
        scales = [float(np.quantile(np.abs(each), 0.9999)) / _MAX_INT8 or 1.0 for each in layers]
        integers = (
            (each / scale).round().clip(-_MAX_INT8, _MAX_INT8).astype(np.int8)
            for each, scale in zip(layers, scales, strict=True)
        )
        return cls(pieces, Layers(*integers), scales, language)

    def places(self, vectors: Array, windows: Array) -> Array:
        """Return the vector of each place, given the indices in `vectors` of its neighbours."""
        hidden, projection = self._dense
        places = np.empty((len(windows), projection.shape[1]), np.float32)
        for start in range(0, len(windows), _BLOCK):
            block = windows[start : start + _BLOCK]
            active = vectors[block].reshape(len(block), -1) @ hidden
            # Dropping the low bits keeps the next sums within what 32-bit floats hold exactly.
            np.maximum(active, 0, out=active)
            active *= 1 / 256
            places[start : start + _BLOCK] = np.rint(active, out=active) @ projection
        return places

    @property
    def unit(self) -> float:
        """The scale that turns the dot product of a place's vector and a word's into a fit."""
        return 256 * float(np.prod(self._scales))

    @cached_property
    def _dense(self) -> tuple[Array, Array]:
        return self.layers.hidden.astype(np.float32), self.layers.projection.astype(np.float32)

    def score_tokens(self, texts: Sequence[str], *, bos: bool = True, eos: bool = True) -> NoReturn:
        raise RescorerError(
            f"{self.name} is a context network, which only compares the words for one place. Give "
            "it to `correct` or `check`."
        )

    def _checksum(self) -> int:
        checksum = zlib.crc32("\n".join(self.pieces.numbers).encode())
        for layer in self.layers:
            checksum = zlib.crc32(layer.data, checksum)
        return checksum

    def save(self, path: FilePath) -> None:
        check_replaceable(path)
        with writing(path) as stream:
            self.write(stream)

    def write(self, stream: BinaryIO) -> None:
        pieces = np.frombuffer("\n".join(self.pieces.numbers).encode(), np.uint8)
        about = _Description(_VERSION, self.language, [*self._scales], self._checksum())
        metadata = {"rescorer-context": msgspec.json.encode(about).decode()}
        stream.write(safetensors.numpy.save({"pieces": pieces, **self.layers._asdict()}, metadata))

    @classmethod
    def read(cls, path: FilePath) -> "ContextNetwork":
        with reading(path) as stream:
            data = stream.read()
        try:
            header = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
            about = msgspec.json.decode(header["__metadata__"]["rescorer-context"])
            if about["version"] != _VERSION:
                raise RescorerError(
                    f"{name_of(path)}: this version of the file is unknown. Upgrade."
                )
            about, arrays = msgspec.convert(about, _Description), safetensors.numpy.load(data)
            pieces = arrays.pop("pieces").tobytes().decode().split("\n")
            network = cls(pieces, Layers(**arrays), about.scales, about.language)
            if network.identity == f"{about.checksum:x}" and network._has_valid_shapes():
                return network
        except (ValueError, KeyError, TypeError, msgspec.MsgspecError, safetensors.SafetensorError):
            pass
        raise RescorerError(f"{name_of(path)}: the file is damaged. Copy or train it again.")

    def _has_valid_shapes(self) -> bool:
        (pieces, width), (units, size) = self.layers.inputs.shape, self.layers.projection.shape
        return (
            all(layer.dtype == np.int8 for layer in self.layers)
            and pieces == len(self.pieces.numbers) >= len(RESERVED)
            and self.layers.hidden.shape == (2 * REACH * width, units)
            and self.layers.outputs.shape == (pieces, size)
            and 0 < self.unit < 1
        )


shared_network = remembered(ContextNetwork.read)
"""Reads a language's own network, through the cache in memory."""


def windows_of(types: Array, sentences: Array, starts: Array, ends: Array, edge: int) -> Array:
    """Return the types of the tokens around each span, with `edge` for any outside its sentence."""
    places = np.hstack(
        [starts[:, None] - np.arange(REACH, 0, -1), ends[:, None] + np.arange(REACH)]
    )
    following = sentences.searchsorted(starts, "right")[:, None]
    inside = (places >= sentences[following - 1]) & (places < sentences[following])
    return np.where(inside, types.take(places, mode="clip"), edge)
