"""Files of safetensors that have a description in JSON, a version and a checksum."""

import zlib
from collections.abc import Mapping
from typing import BinaryIO, Generic, NamedTuple, TypeVar

import msgspec
import numpy as np

from rescorer.errors import RescorerError
from rescorer.io.streams import FilePath, name_of, reading
from rescorer.runtime.arrays import Array

D = TypeVar("D")


class _Envelope(msgspec.Struct):
    version: int
    description: msgspec.Raw


class TensorFormat(NamedTuple, Generic[D]):
    """One kind of file, whose header's metadata has its description under `key`."""

    key: str
    version: int
    description: type[D]
    remedy: str
    """What to do about a damaged file."""

    def write(self, stream: BinaryIO, description: D, arrays: Mapping[str, Array]) -> None:
        from safetensors.numpy import save

        text = msgspec.json.encode({"version": self.version, "description": description})
        tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        tensors["checksum"] = np.array(_checksum(text, tensors), np.uint32)
        stream.write(save(tensors, {self.key: text.decode()}))

    def read(self, path: FilePath) -> tuple[D, dict[str, Array], int]:
        """Return the description, the arrays and the checksum of a file."""
        from safetensors import SafetensorError
        from safetensors.numpy import load

        with reading(path) as stream:
            data = stream.read()
        try:
            header = msgspec.json.decode(data[8 : 8 + int.from_bytes(data[:8], "little")])
            text = header["__metadata__"][self.key].encode()
            envelope = msgspec.json.decode(text, type=_Envelope)
            if envelope.version > self.version:
                raise RescorerError(
                    f"{name_of(path)}: the file has format version {envelope.version}, and this "
                    f"rescorer reads up to version {self.version}. Upgrade rescorer."
                )
            arrays = load(data)
            if (checksum := int(arrays.pop("checksum"))) == _checksum(text, arrays):
                description = msgspec.json.decode(envelope.description, type=self.description)
                return description, arrays, checksum
        except (ValueError, KeyError, TypeError, msgspec.MsgspecError, SafetensorError):
            pass
        raise RescorerError(f"{name_of(path)}: the file is damaged. {self.remedy}.")


def has_key(head: bytes, key: str) -> bool:
    """Say whether a file starts as safetensors do, with this key in its metadata."""
    return head[4:].startswith(b'\0\0\0\0{"__metadata__":{"%b":' % key.encode())


def _checksum(text: bytes, arrays: Mapping[str, Array]) -> int:
    checksum = zlib.crc32(text)
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Put a group's name before the names of its arrays."""
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def group(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Undo `prefixed`, and leave out the arrays of other groups."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
