"""Reads and writes a block of JSON Lines as columns, if all its records have one shape.

The first record, which the general reader has checked, gives the shape. msgspec then checks the
others against it while it decodes them into structs.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, pairwise, repeat
from operator import attrgetter
from typing import Annotated, Any

import numpy as np
from msgspec import UNSET, DecodeError, Meta, defstruct
from msgspec.json import Decoder, Encoder

from rescorer.plugin_api import Batch, CandidateList, RankedBatch, Source
from rescorer.ranking.inputs.records import MAX_CANDIDATES, MAX_SCORE

Keys = tuple[str, ...]

_CANDIDATES = Meta(min_length=1, max_length=MAX_CANDIDATES)
# The general reader and writer have rules for these keys.
_SPECIAL_IN_LIST = {"references", "source", "document", "context", "confidence"}
_SPECIAL_IN_CANDIDATE = {"total", "features"}


class _Result:
    """The type of a field that ranking sets. No JSON decodes to it, so no input can set it."""


class JsonBatch(Batch):
    """A batch whose columns come from the structs of its records."""

    def __init__(self, records: list[Any], read: Callable[[], Iterator[CandidateList]]) -> None:
        """`read` is the general reader, for a plugin that asks for the lists themselves."""
        self._records, self._read = records, read
        groups = [record.candidates for record in records]
        self._candidates = [*chain.from_iterable(groups)]
        self.sizes = np.fromiter(map(len, groups), np.int64, len(groups))
        self.texts = _column(self._candidates, "text")
        self.documents, self.is_numbered = [None] * len(records), False
        self.references = [() if text is None else (text,) for text in self.field("reference")]
        self.scores = {}
        if hasattr(self._candidates[0], "scores"):
            for attribute, name in _attributes(self._candidates[0].scores):
                column = map(attrgetter(f"scores.{attribute}"), self._candidates)
                self.scores[name] = np.fromiter(column, float, len(self._candidates))

    @cached_property
    def lists(self) -> Sequence[CandidateList]:
        return [*self._read()]

    def field(self, name: str) -> Sequence[Any]:
        return _column(self._records, name)

    def candidate_field(self, name: str) -> Sequence[Any]:
        return _column(self._candidates, name)

    def encoded(self, ranked: RankedBatch) -> bytes:
        """Return the records as `JsonLines.write` would write them. This is their last use."""
        features = map(_struct_of_numbers(tuple(ranked.names)), *ranked.values.tolist())
        _set_all(self._candidates, "features", features)
        _set_all(self._candidates, "total", ranked.totals.tolist())
        best_first = [self._candidates[index] for index in ranked.order.tolist()]
        groups = (best_first[start:end] for start, end in pairwise(self.starts.tolist()))
        _set_all(self._records, "candidates", groups)
        if ranked.confidences is not None:
            _set_all(self._records, "confidence", ranked.confidences.tolist())
        return Encoder().encode_lines(self._records)


def uniform_batch(
    source: Source, read: Callable[[Source], Iterator[CandidateList]]
) -> JsonBatch | None:
    """Decode a part of a file, or return None if anything in it needs the general reader."""
    if (first := next(read(source.first_line()), None)) is None:
        return None
    record, candidate = first.fields, first.candidates[0]
    if _SPECIAL_IN_LIST & record.keys() or _SPECIAL_IN_CANDIDATE & candidate.fields.keys():
        return None
    text = "".join([chunk.text for chunk in source.chunks()])
    try:
        decoder = _decoder(tuple(record), tuple(candidate.fields), tuple(candidate.scores))
        batch = JsonBatch(decoder.decode_lines(text), lambda: read(source))
    except (DecodeError, RecursionError, OverflowError, ValueError):
        return None
    return batch if all((abs(each) <= MAX_SCORE).all() for each in batch.scores.values()) else None


@lru_cache
def _decoder(list_keys: Keys, candidate_keys: Keys, score_names: Keys) -> Decoder[Any]:
    types: dict[str, Any] = {"text": str, "scores": _struct_of_numbers(score_names)}
    candidate = _struct(candidate_keys, types, results=("total", "features"))
    types = {"reference": str, "candidates": Annotated[list[candidate], _CANDIDATES]}  # type: ignore[valid-type]
    return Decoder(_struct(list_keys, types, results=("confidence",)))


@lru_cache
def _struct_of_numbers(names: Keys) -> type:
    return _struct(names, {}, other_type=int | float)


def _struct(keys: Keys, types: dict[str, Any], results: Keys = (), other_type: Any = Any) -> type:
    """Define a struct with just these keys, and with room for the `results` of ranking.

    A key with a type of its own is an attribute of that name. The others may not be identifiers.
    """
    attributes = {key if key in types else f"key_{n}": key for n, key in enumerate(keys)}
    fields: list[Any] = [(name, types.get(name, other_type)) for name in attributes]
    fields += [(name, _Result, UNSET) for name in results]
    return defstruct("Record", fields, rename=attributes, forbid_unknown_fields=True, gc=False)


def _attributes(struct: Any) -> Iterator[tuple[str, str]]:
    """Yield each attribute of a struct with its key in JSON."""
    return zip(struct.__struct_fields__, struct.__struct_encode_fields__, strict=True)


def _column(structs: list[Any], key: str) -> list[Any]:
    for attribute, name in _attributes(structs[0]):
        if name == key:
            return [*map(attrgetter(attribute), structs)]
    return [None] * len(structs)


def _set_all(structs: list[Any], attribute: str, values: Any) -> None:
    """Set an attribute of each struct. An empty deque drives the loop without any bytecode."""
    deque(map(setattr, structs, repeat(attribute), values), maxlen=0)
