"""Remembers the suspects of each file, so that the next run searches only the changed files."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import DecodeError, Struct, msgpack

from rescorer.io.cache import KeyValueCache
from rescorer.plugins.installation import installation_key
from rescorer.runtime.keys import cache_key
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.suspects import Suspect
from rescorer_plugins.spelling.checking.zones import Zones
from rescorer_plugins.spelling.correction.contracts import UnknownWord

MOSTLY = 0.5
"""A document counts as checked if this share of its prose is."""


class DomainChoice(NamedTuple):
    """Whether a document got the model of the language's second domain, and on what evidence."""

    evidence: float
    word_count: int
    chosen: bool


class Verdict(Struct, array_like=True):
    """All that a check finds in a document before it asks the project."""

    suspects: list[Suspect]
    checked_share: float
    """The share of the prose that is in a language that could be checked."""
    foreign: int
    """The number of characters, spaces aside, that a corrector took for another language."""
    domain: DomainChoice
    is_complete: bool = True
    """Whether every language had its corrector. If not, the next run must give its note again."""
    unknown: dict[str, UnknownWord] = {}
    """The words that no dictionary lists, wherever they stand."""
    unknown_share: float = 0.0
    """Their share of the document's distinct words."""
    zones: Zones = Zones.of([])


class VerdictCache:
    """Keeps one verdict for each file. `identity` must change with the corrector's settings."""

    def __init__(self, identity: str) -> None:
        self._identity = identity
        self._stored = KeyValueCache("checked.sqlite")

    def get(self, documents: Sequence[Document]) -> list[Verdict | None]:
        keys = [_key(each) for each in documents if each.version]
        stored = self._stored.get(keys) if keys else {}
        return [self._decoded(each, stored.get(_key(each), b"")) for each in documents]

    def put(self, documents: Sequence[Document], verdicts: Sequence[Verdict]) -> None:
        items = {
            _key(document): self._digest(document) + msgpack.encode(verdict)
            for document, verdict in zip(documents, verdicts, strict=True)
            if document.version and verdict.is_complete
        }
        if items:
            self._stored.put(items)

    def _decoded(self, document: Document, value: bytes) -> Verdict | None:
        if not (value and value.startswith(digest := self._digest(document))):
            return None
        try:
            return msgpack.decode(value[len(digest) :], type=Verdict)
        except DecodeError:
            return None

    def _digest(self, document: Document) -> bytes:
        markup = document.markup.name if document.markup else ""
        text = document.text.encode(errors="surrogatepass")
        return cache_key(installation_key(), self._identity, markup, text).encode()


def _key(document: Document) -> bytes:
    return os.fsencode(document.real_path or "")
