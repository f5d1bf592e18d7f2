"""The header of a KenLM binary file, in version 5 of its format."""

import struct
from typing import NamedTuple

from rescorer.errors import RescorerError
from rescorer.ngram.errors import damaged
from rescorer.ngram.tables.interface import MAX_ORDER
from rescorer.ngram.tables.leftward import MAX_WORDS

MAGIC = b"mmap lm "

# The kind of a file is one of these numbers. For a trie, the flags of its features are added.
PROBING, REST_PROBING, TRIE = range(3)
QUANTISED, SHORT_POINTERS = 1, 2
# A trie's codebooks and its tables of pointers each start with a version of their own.
CODEBOOK_VERSION, POINTER_VERSION = 2, 0

_TITLE = MAGIC + b"http://kheafield.com/code "
_VERSION = _TITLE + b"format version 5\n"
# Known numbers follow the title, to show the byte order and the sizes of the machine's types.
_SIGNATURE = _VERSION.ljust(56, b"\0") + struct.pack("<3f3IQ", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
# These are the order, the multiplier, the kind, whether words follow, and the kind's version.
_FIXED = struct.Struct("<B3xfI?3xI")
_MAX_COUNT = 1 << 36
_MAX_MULTIPLIER = 1e6


class Header(NamedTuple):
    kind: int
    counts: list[int]
    multiplier: float = 1.5
    """A probing table's number of slots for each entry."""
    has_words: bool = True

    @property
    def is_trie(self) -> bool:
        return self.kind >= TRIE

    def has(self, feature: int) -> bool:
        """Say whether this is a trie that is `QUANTISED`, or one with `SHORT_POINTERS`."""
        return self.is_trie and bool((self.kind - TRIE) & feature)

    def encode(self) -> bytes:
        order = len(self.counts)
        fixed = _FIXED.pack(order, self.multiplier, self.kind, self.has_words, self.is_trie)
        header = _SIGNATURE + fixed + struct.pack(f"<{order}Q", *self.counts)
        return header + bytes(-len(header) % 8)


def read_header(content: memoryview, path: str) -> Header:
    start, counts_start = bytes(content[: len(_SIGNATURE)]), len(_SIGNATURE) + _FIXED.size
    if start.startswith(_TITLE + b"incomplete"):
        raise RescorerError(f"{path}: build_binary did not finish this file. Build it again.")
    if not _SIGNATURE.startswith(start):
        raise _incompatible(path, _origin(start))
    if len(content) < counts_start:
        raise damaged(path, "it ends in its header")
    order, multiplier, kind, has_words, version = _FIXED.unpack_from(content, len(_SIGNATURE))
    if len(content) < counts_start + 8 * order:
        raise damaged(path, "it ends in its header")
    counts = [*struct.unpack_from(f"<{order}Q", content, counts_start)]
    header = Header(kind, counts, multiplier, has_words)
    if kind > TRIE + QUANTISED + SHORT_POINTERS or version != header.is_trie:
        raise _incompatible(path, "another version of KenLM")
    if not (2 <= order <= MAX_ORDER and counts[0] and max(counts) < _MAX_COUNT):
        raise damaged(path, "its sizes are impossible")
    if not (header.is_trie or 1 <= multiplier < _MAX_MULTIPLIER):
        raise damaged(path, "its multiplier is impossible")
    if counts[0] >= MAX_WORDS:
        raise RescorerError(
            f"{path}: the model has {counts[0]:,} words, and the limit is {MAX_WORDS - 1:,}. "
            "Train it with a smaller vocabulary."
        )
    return header


def _origin(start: bytes) -> str:
    """Say where a file may come from whose signature is not the usual one."""
    if start.startswith(_VERSION):
        return "a machine with another byte order, or by an old 32-bit KenLM"
    if start.startswith(_VERSION[:-1] + b"\r"):
        return "KenLM, but then copied as text, which has changed its line ends"
    return "another version of KenLM"


def _incompatible(path: str, origin: str) -> RescorerError:
    return RescorerError(
        f"{path}: the file was written by {origin}. Give its ARPA file, or build it again with "
        "today's build_binary."
    )
