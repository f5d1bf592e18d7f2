"""The one rewriter of users' text files. What is not edited stays the same, byte for byte.

The text must have been read with the same codec, by `read_exactly` or `decode_exactly`.
"""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rescorer.errors import RescorerError, quote
from rescorer.io.streams import FilePath, name_of, writing


class _Unchanged(Exception):
    """Raised to discard the new copy of an unchanged file, so that the file keeps its date."""


@contextmanager
def rewriting(
    path: FilePath, codec: str, output: FilePath | None = None
) -> Iterator[Callable[[str, str], None]]:
    """Write a file's new text to `output`, or else over the file itself, if anything has changed.

    Call the context's value with the old and the new text of each piece in turn.
    """
    encoder, is_changed = codecs.getincrementalencoder(codec)(), False

    def write(old: str, new: str) -> None:
        nonlocal is_changed
        is_changed |= new != old
        try:
            stream.write(encoder.encode(new))
        except UnicodeEncodeError as error:
            raise RescorerError(
                f"{name_of(path)}: {codec} has no {quote(error.object[error.start])}, so the file "
                "is left alone. Save it as UTF-8."
            ) from error

    with suppress(_Unchanged), writing(path if output is None else output) as stream:
        yield write
        stream.write(encoder.encode("", final=True))
        if output is None and not is_changed:
            raise _Unchanged
