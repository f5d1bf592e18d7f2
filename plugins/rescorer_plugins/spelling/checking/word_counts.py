"""The counts of a project's words, in all and by file, as the cache keeps them.

They are one file with one checksum, which is replaced whole. So damage anywhere is noticed, and no
process sees half of another's update.
"""

import heapq
import os
from contextlib import suppress
from pathlib import Path
from typing import Self

from msgspec import DecodeError, Struct, field, msgpack

from rescorer.errors import RescorerError
from rescorer.io.privacy import make_private_folder
from rescorer.io.streams import FileVersion, writing
from rescorer.runtime.checksums import verified, with_checksum
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import unguarded
from rescorer_plugins.spelling.checking.prose import Usage

_COMMONEST = 1000


def no_usage() -> Usage:
    return Usage._make({} for _ in Usage._fields)


def add_change(totals: Usage, old: Usage, new: Usage) -> None:
    """Take one file's old counts from the totals, and add its new ones."""
    for total, before, after in zip(totals, old, new, strict=True):
        for word, count in before.items():
            total[word] = total.get(word, 0) - count
        for word, count in after.items():
            total[word] = total.get(word, 0) + count
        for word in before:
            if not total[word]:
                del total[word]


class WordCounts(Struct):
    recipe: str
    """The key of the code and the encoding that the files were counted with."""
    totals: Usage = field(default_factory=no_usage)
    commonest: dict[str, int] = {}
    files: dict[bytes, tuple[FileVersion, bytes]] = {}
    """The version and the encoded counts of each file. Few of those ever need decoding."""

    @classmethod
    def read(cls, path: Path, recipe: str) -> Self:
        """Read the counts. If they are absent, damaged or of another recipe, there are none."""
        with suppress(OSError, DecodeError), unguarded():
            return msgpack.decode(verified(path.read_bytes(), recipe.encode()) or b"", type=cls)
        return cls(recipe)

    def versions(self) -> dict[str, FileVersion]:
        return {os.fsdecode(path): version for path, (version, _) in self.files.items()}

    def usage_of(self, path: str) -> Usage:
        entry = self.files.get(os.fsencode(path))
        return msgpack.decode(entry[1], type=Usage) if entry else no_usage()

    def replace(self, path: str, version: FileVersion | None, usage: Usage) -> None:
        """Count a file anew. One that is gone has no version."""
        add_change(self.totals, self.usage_of(path), usage)
        if version:
            self.files[os.fsencode(path)] = version, msgpack.encode(usage)
        else:
            del self.files[os.fsencode(path)]

    def save(self, path: Path) -> None:
        """Find the commonest words of the prose again, and write the counts."""
        prose = self.totals.prose.items()
        self.commonest = dict(heapq.nsmallest(_COMMONEST, prose, lambda x: (-x[1], x[0])))
        make_private_folder(path.parent)
        try:
            with unguarded(), writing(path) as stream:
                stream.write(with_checksum(msgpack.encode(self), self.recipe.encode()))
        except RescorerError as error:
            log.warning(
                "%s cannot be kept (%s), so the project is read on every run. "
                "Set RESCORER_CACHE to a writable folder.",
                *(path, getattr(error.__cause__, "strerror", error)),
            )
