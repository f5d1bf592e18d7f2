"""The one rewriter of users' text files. What is not edited stays the same, byte for byte.

The text must have been read with the same codec, by `read_exactly`, or by `decode_exactly` from
a stream that `reading` opened as `rewritable`.
"""

import codecs
import os
import stat
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from rescorer.errors import RescorerError, quote
from rescorer.io.streams import FilePath, name_of, version_of, writing
from rescorer.runtime.notes import log
from rescorer.runtime.overwriting import is_needed, unguarded

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class LeftAlone(RescorerError):
    """A file was not rewritten, because that would have lost something or overruled its owner."""


class _Unchanged(Exception):
    """Raised to discard the new copy of an unchanged file, so that the file keeps its date."""


def can_replace(original: str, replacement: str, path: FilePath, codec: str) -> bool:
    """Say whether a file's encoding can hold a replacement, and give a note if it cannot.

    Some encodings write a character that they lack as a similar one, so the text is decoded again.
    """
    if replacement.encode(codec, "replace").decode(codec, "replace") == replacement:
        return True
    log.warning(
        "%s: %s stays, since %s cannot hold %s. Save the file as UTF-8 to have it corrected.",
        *(name_of(path), quote(original), codec, quote(replacement)),
    )
    return False


@contextmanager
def rewriting(
    path: FilePath, codec: str, version: Hashable, output: FilePath | None = None
) -> Iterator[Callable[[str, str], None]]:
    """Write a file's new text to `output`, or else over the file itself, if anything has changed.

    Call the context's value with the old and the new text of each piece in turn. `version` is what
    `version_of` gave before the file was read. If it has changed since, the file is left alone.
    """
    encoder, is_changed = codecs.getincrementalencoder(codec)(), False

    def write(old: str, new: str) -> None:
        nonlocal is_changed
        is_changed |= new != old
        stream.write(encoder.encode(new))

    def check() -> None:
        if output is None:
            _refuse_unless_replaceable(path, version)

    if output is None:
        _refuse_if_needed(path)
    with suppress(_Unchanged), ExitStack() as stack:
        with unguarded() if output is None else nullcontext():
            stream = stack.enter_context(writing(path if output is None else output, check))
        yield write
        stream.write(encoder.encode("", final=True))
        if output is None and not is_changed:
            raise _Unchanged


def _refuse_if_needed(path: FilePath) -> None:
    if is_needed(path):
        raise LeftAlone(
            f"{path} is also an input of another kind, such as a word list, and is left alone. "
            "Edit it by hand."
        )


def _refuse_unless_replaceable(path: FilePath, version: Hashable) -> None:
    _refuse_if_needed(path)
    if version_of(path) != version:
        raise LeftAlone(f"{path} changed while it was read, and is left alone. Run this again.")
    # Renaming would replace even a read-only file, and `access` is always true for root.
    if not (Path(path).stat().st_mode & _WRITABLE and os.access(path, os.W_OK)):
        raise LeftAlone(f"{path} is read-only, and is left alone. Make it writable to correct it.")
