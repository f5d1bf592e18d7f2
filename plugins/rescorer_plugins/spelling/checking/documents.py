"""Reads files, and tells what kind of document each is."""

import os
import re
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING, check_encoding, decode_exactly, exact_codec
from rescorer.io.streams import name_of, reading, version_of
from rescorer.plugins.contracts import Markup
from rescorer.plugins.markups import markup_named
from rescorer_plugins.spelling.checking.names import has_syntax

MAX_LENGTH = 20_000_000
_HEAD_BYTES = 8000  # Like git, we take a file for binary if it has a NUL in this many bytes.
_SUFFIX = re.compile(r"(\.[^./\\]+?)(?:\.gz|\.bz2|\.xz)?\Z")
_INTERPRETER = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_PLAIN_PROSE = re.compile(r".*\.txt|readme|changelog|changes|news")
_NOT_PROSE = re.compile(
    r".*requirements.*\.txt|constraints.*\.txt|cmakelists\.txt|robots\.txt|.*[.-](min|bundle)\.js"
)
# A file that is named directly is prose if it has no extension, unless it is named like these.
_NAMED_PROSE = re.compile(r".*\.te?xt(\.gz|\.bz2|\.xz)?|(?!.*file\Z|build|configure)[^.]+")
_TABLE = re.compile(r".*\.[ct]sv(\.gz|\.bz2|\.xz)?")
_GENERATED = re.compile(
    r"^\ufeff?[ \t]*+(?://|#|/?\*|<!--|%|\.\.).{0,200}?"
    r"(?:@generated\b|generated.{0,200}do not edit)",
    re.MULTILINE | re.IGNORECASE,
)
_MARK_OF_CODE, _MOST_MARKS = re.compile(r"[{}=_$<\\]|\w\(|;\r?$", re.MULTILINE), 1 / 200


class Document(NamedTuple):
    text: str
    markup: Markup | None = None
    """Its markup, or None for plain text."""
    path: str = "-"
    real_path: str | None = None
    """The absolute path of its file with no links in it, if it has a file."""
    version: Hashable = None
    """The file's version from just before it was read, or None if the text may differ from it."""
    codec: str = DEFAULT_ENCODING

    @property
    def is_understood(self) -> bool:
        """Whether its prose can be told from its code, so that it may be fixed."""
        if self.markup or not self.real_path:
            return True
        name = _lower_name(self.real_path)
        is_prose = _NAMED_PROSE.fullmatch(name) and not _NOT_PROSE.fullmatch(name)
        return bool(is_prose) and not self.text.startswith("#!")

    @property
    def is_generated(self) -> bool:
        """Whether a comment at its top says that a program writes it, and so would undo a fix."""
        return bool(_GENERATED.search(self.text, 0, _HEAD_BYTES))


def markup_of(paths: Iterable[str], text: str = "") -> Markup | None:
    """Choose a markup by the first of a file's names that tells, or else by its first line."""
    for path in paths:
        if (suffix := _SUFFIX.search(path)) and (markup := markup_named(suffix[1].lower())):
            return markup
    interpreter = _INTERPRETER.match(text)
    return markup_named(interpreter[1]) if interpreter else None


def is_usually_checked(path: str) -> bool:
    """Say whether a walk takes a file when the settings have no `include`."""
    name = _lower_name(path)
    has_markup = "." in name and markup_named(name[name.rfind(".") :])
    return bool(has_markup or _PLAIN_PROSE.fullmatch(name)) and not _NOT_PROSE.fullmatch(name)


def reads_as_prose(document: Document) -> bool:
    """Say whether a file of an unknown kind, such as `essay.en`, shows no sign of being code."""
    name = _lower_name(document.path)
    if _TABLE.fullmatch(name):  # Whoever names a table wants its cells corrected.
        return True
    is_named_as_code = has_syntax(document.path) or _NOT_PROSE.fullmatch(name)
    has_code = len(_MARK_OF_CODE.findall(document.text)) > _MOST_MARKS * len(document.text)
    return not (is_named_as_code or has_code or document.text.startswith("#!"))


def _lower_name(path: str) -> str:
    return path.rpartition(os.sep)[2].lower()


def read_document(
    path: str, real_path: str | None, encoding: str, markup: Markup | None = None
) -> Document | None:
    """Read and decode a file, or return None if it is binary. `markup` overrides the file's own."""
    version = version_of(path) if real_path else None
    with reading(path, rewritable=True) as stream:
        data = stream.read(_HEAD_BYTES)
        if len(data) == _HEAD_BYTES:
            data += stream.read(MAX_LENGTH)
    codec = _codec(encoding)
    if "\0" in data[:_HEAD_BYTES].decode(encoding, "replace"):
        return None
    if len(data) > MAX_LENGTH:
        raise RescorerError(
            f"{name_of(path)}: over {MAX_LENGTH:,} bytes. Split it, or add it to `exclude`."
        )
    text = "".join(decode_exactly([data, b""], path, codec)) if data else ""
    markup = markup or markup_of([path, real_path or path], text)
    return Document(text, markup, path, real_path, version, codec)


@lru_cache(8)
def _codec(encoding: str) -> str:
    check_encoding(encoding)
    return exact_codec(encoding)
