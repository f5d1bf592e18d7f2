"""The checksum that ends each file or value that we cache, so that damage is a cache miss."""

import os
import zlib
from typing import BinaryIO

_BYTES = 4
_START = 1  # If the CRC started from 0, four zero bytes would pass as valid empty data.
_PIECE_BYTES = 1 << 20


def with_checksum(data: bytes, key: bytes = b"") -> bytes:
    """Append a CRC-32. It also covers `key`, so that the data is valid under no other key."""
    return data + zlib.crc32(data, zlib.crc32(key, _START)).to_bytes(_BYTES)


def verified(stored: object, key: bytes = b"") -> bytes | None:
    """Undo `with_checksum`, or return None if the data is damaged or absent."""
    if isinstance(stored, bytes) and with_checksum(data := stored[:-_BYTES], key) == stored:
        return data
    return None


def is_intact(file: BinaryIO) -> bool:
    """Verify a file that `with_checksum` gave, a piece at a time, and go back to its start."""
    left, checksum = os.fstat(file.fileno()).st_size - _BYTES, _START
    while left > 0 and (piece := file.read(min(left, _PIECE_BYTES))):
        left, checksum = left - len(piece), zlib.crc32(piece, checksum)
    stored = file.read()
    file.seek(0)
    return stored == checksum.to_bytes(_BYTES)
