"""Checks and fixes files."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from rescorer.checking.checker import MAX_LENGTH
from rescorer.checking.findings import Finding, fixed
from rescorer.errors import RescorerError
from rescorer.io.lines import check_encoding, decode_exactly, exact_codec
from rescorer.io.rewriting import rewriting
from rescorer.io.streams import name_of, reading, uncompressed, version_of

_MARKDOWN = {".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd"}
_HEAD_BYTES = 8000  # Like git, we take a file for binary if it has a NUL in this many bytes.


class Document(NamedTuple):
    path: str
    text: str
    codec: str
    markdown: bool
    version: Hashable = None
    """The file's version from just before it was read."""


def is_markdown(name: str) -> bool:
    """Say whether a file, or the file that it links to, has a Markdown extension."""
    names = (each for each in (name, os.path.realpath(name)) if Path(each).name)
    return any(uncompressed(each).suffix.lower() in _MARKDOWN for each in names)


def read_document(path: str, encoding: str, markdown: bool) -> Document | None:
    """Read and decode a file, or return None if it is binary."""
    version = version_of(path)
    with reading(path) as stream:
        data = stream.read(MAX_LENGTH + 1)
    check_encoding(encoding)
    if "\0" in data[:_HEAD_BYTES].decode(encoding, "replace"):
        return None
    if len(data) > MAX_LENGTH:
        raise RescorerError(
            f"{name_of(path)}: over {MAX_LENGTH:,} bytes. Split it, or add it to `exclude`."
        )
    codec = exact_codec(encoding)
    text = "".join(decode_exactly([data, b""], path, codec)) if data else ""
    return Document(path, text, codec, markdown or is_markdown(path), version)


def fix(document: Document, findings: list[Finding]) -> Document:
    """Make the confident edits in the file."""
    with rewriting(document.path, document.codec, document.version) as write:
        write(document.text, text := fixed(document.text, findings))
    return document._replace(text=text)
