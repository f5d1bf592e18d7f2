"""Reads files, and tells what kind of document each is."""

import codecs
import os
import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING, check_encoding, decode_exactly, exact_codec
from rescorer.io.streams import name_of, reading, version_of
from rescorer.plugins.contracts import Markup
from rescorer.plugins.markups import markup_named
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.passing_over import HEAD_LENGTH, reason_by_content
from rescorer_plugins.spelling.markup.lexers import lexed_as, lexed_by_name, lexed_suffixes
from rescorer_plugins.spelling.markup.plain_text import UNKNOWN_CODE, UNSURE_TEXT

MAX_LENGTH = 20_000_000
_SUFFIX = re.compile(r"(\.[^./\\]+?)(?:\.gz|\.bz2|\.xz)?\Z")
_INTERPRETER = re.compile(r"#!\s*\S*/(?:env\s+(?:-\S+\s+)*)?([a-z]+)")
_PROSE = re.compile(r".*\.te?xt(\.gz|\.bz2|\.xz)?|readme|changelog|changes|news|contributing|todo")
_NOT_PROSE = re.compile(r".*requirements.*\.txt|constraints.*\.txt|robots\.txt")
# A file that is named directly is prose if it has no extension, unless it is named like these.
_NAMED_PROSE = re.compile(r"(?!.*file\Z|build|configure)[^.]+")
_UNLEXED_MARKUP = ".textile", ".wiki", ".mediawiki", ".pod"
_RUN_OF_WORDS = re.compile(r"[a-z]++(?>,? [a-z]++){2,}|[^\x00-\x7f]++")
_SHORT, _LEAST_IN_RUNS = 1000, 0.1
_TABLE = re.compile(r".*\.[ct]sv(\.gz|\.bz2|\.xz)?")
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
    def file_name(self) -> str:
        """Its file's name without the extension, or nothing if it has no file."""
        return os.path.splitext(os.path.basename(self.real_path or ""))[0]  # noqa: PTH119, PTH122

    @property
    def is_program(self) -> bool:
        return bool(self.markup and self.markup.is_program)


class PassedOver(NamedTuple):
    """A file that is not checked."""

    path: str
    reason: str


def markup_of(paths: Sequence[str], text: str = "") -> Markup | None:
    """Choose a markup by the first of a file's names that tells, or else by its first line."""
    for path in paths:
        if (suffix := _SUFFIX.search(path)) and (markup := markup_named(suffix[1].lower())):
            return markup
    if (found := _INTERPRETER.match(text)) and (
        markup := markup_named(found[1]) or lexed_as(found[1])
    ):
        return markup
    return next(filter(None, (lexed_by_name(path.rpartition(os.sep)[2]) for path in paths)), None)


def is_plain_prose(path: str, text: str, is_named: bool) -> bool:
    """Say whether a file that has no markup is surely prose, and so may be fixed."""
    name = _lower_name(path)
    is_prose = _PROSE.fullmatch(name) or (is_named and _NAMED_PROSE.fullmatch(name))
    if not is_named and len(text) > _SHORT and _is_listing(text):
        return False
    return bool(is_prose) and not (_NOT_PROSE.fullmatch(name) or text.startswith("#!"))


def _is_listing(text: str) -> bool:
    """Say whether a text has hardly any words side by side, as a table or a list of symbols."""
    return sum(map(len, _RUN_OF_WORDS.findall(text))) < _LEAST_IN_RUNS * len(text)


def reads_as_prose(path: str, text: str) -> bool:
    """Say whether a file of an unknown kind, such as `essay.en`, shows no sign of being code."""
    name = _lower_name(path)
    if _TABLE.fullmatch(name):  # Whoever names a table wants its cells corrected.
        return True
    suffix = name[name.rfind(".") :]
    # A number is more often that of a part of a text than that of a manual's section.
    has_syntax = suffix in _UNLEXED_MARKUP or (suffix in lexed_suffixes() and suffix[1:] > "9")
    has_code = len(_MARK_OF_CODE.findall(text)) > _MOST_MARKS * len(text)
    return not (has_syntax or has_code or _NOT_PROSE.fullmatch(name) or text.startswith("#!"))


def _lower_name(path: str) -> str:
    return path.rpartition(os.sep)[2].lower()


def read_document(
    path: str,
    real_path: str | None,
    encoding: str,
    markup: Markup | None = None,
    is_named: bool = True,
    is_wanted: bool = True,
) -> Document | PassedOver:
    """Read and decode a file. `markup` overrides the file's own.

    A file that `is_named` by the user is prose if it has no extension. One that is not `is_wanted`
    in so many words is passed over if its first characters show that nobody typed it.
    """
    version, codec = version_of(path) if real_path else None, _codec(encoding)
    with reading(path, rewritable=True) as stream:
        data = stream.read(HEAD_LENGTH)
        head = data.decode(encoding, "replace")
        markup = markup or markup_of([path, real_path or path], head)
        if "\0" in head:  # This is git's test too.
            is_document = not markup.is_program if markup else is_plain_prose(path, "", False)
            return _binary(path, data, may_be_text=is_named or is_document)
        is_prose = not real_path or (not markup and is_plain_prose(real_path, head, is_named))
        is_document = is_prose or bool(markup and not markup.is_program)
        size = version.size if version else 0
        if not is_wanted and (reason := reason_by_content(head, is_document, size)):
            return PassedOver(path, reason)
        data += stream.read(MAX_LENGTH) if len(data) == HEAD_LENGTH else b""
    if len(data) > MAX_LENGTH:
        raise RescorerError(
            f"{name_of(path)}: over {MAX_LENGTH:,} bytes. Split it, or add it to `exclude`."
        )
    try:
        text = "".join(decode_exactly([data, b""], path, codec)) if data else ""
    except RescorerError:
        if markup or is_prose or is_wanted:
            raise
        return PassedOver(path, f"not in {encoding.removesuffix('-sig')}")
    if not (markup or is_prose):
        markup = UNSURE_TEXT if is_named and reads_as_prose(path, text) else UNKNOWN_CODE
    return Document(text, markup, path, real_path, version, codec)


def _binary(path: str, head: bytes, may_be_text: bool) -> PassedOver:
    if may_be_text or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        log.warning(
            "%s is skipped as binary. If it is UTF-16 text, give --encoding utf-16.", name_of(path)
        )
    return PassedOver(path, "binary")


@lru_cache(8)
def _codec(encoding: str) -> str:
    check_encoding(encoding)
    return exact_codec(encoding)
