"""Reads the graphs in Kaldi's archives of lattices: compact or plain, in text or binary."""

import math
import re
import struct
from collections.abc import Iterator
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

from rescorer.errors import RescorerError, quote
from rescorer.io.source import Source
from rescorer_plugins.speech.lattices.word_lattice import check_size

BINARY_SIGNATURE = re.compile(rb"\A\S+ (\0B)?\xd6\xfd\xb2\x7e")
TEXT_SIGNATURE = re.compile(
    rb"(?m)(^|\r)(\d+[ \t]+){2}(\S+[ \t]+){1,2}[\d.e+-]+,[\d.e+-]+(,[\d_]*)?\s*(\r|$)"
)

END = -1
_MAGIC = b"\xd6\xfd\xb2\x7e"
_MAX_FIELD_BYTES = 1 << 24
# This gives, for each kind of arc in OpenFst, the form of its two costs and whether it is compact.
_KINDS = {
    b"lattice4": ("<ff", False),
    b"lattice8": ("<dd", False),
    b"compactlattice44": ("<ff", True),
    b"compactlattice84": ("<dd", True),
}


class Transition(NamedTuple):
    """An arc, or a state's final weight, which is an arc to `END`."""

    source: int
    target: int
    label: str
    """A word or its id, which is "0" for none."""
    graph_cost: float
    acoustic_cost: float
    frames: int


class KaldiGraph(NamedTuple):
    id: str
    where: str
    start: int
    transitions: list[Transition]


def read_text(source: Source) -> Iterator[KaldiGraph]:
    """Read entries of an id, a line for each arc and final state, and a blank line."""
    for is_entry, run in groupby(source.lines(blank=True), lambda pair: bool(pair[1].strip())):
        if is_entry:
            where, id = next(run)
            transitions = []
            for place, line in run:
                transitions.append(_parse(line, place))
                check_size(len(transitions), where)
            start = transitions[0].source if transitions else END
            yield KaldiGraph(id.strip(), where, start, transitions)


def _parse(line: str, where: str) -> Transition:
    fields = line.split()
    has_weight = len(fields) in (2, 4, 5) and "," in fields[-1]
    graph, acoustic, *alignment = fields.pop().split(",") if has_weight else ("0", "0")
    frames = len(alignment[0].split("_")) if any(alignment) else 0
    try:
        costs = float(graph), float(acoustic)
        match fields:
            case [state]:
                return Transition(int(state), END, "0", *costs, frames)
            case [source, target, label]:
                return Transition(int(source), int(target), label, *costs, frames)
            case [source, target, sound, label]:
                has_frame = sound not in ("0", "<eps>")
                return Transition(int(source), int(target), label, *costs, has_frame)
    except ValueError:
        pass
    raise RescorerError(
        f"{where}: {quote(line)} is not an arc of a Kaldi lattice. Put a blank line before each "
        "id, or write the file again with lattice-copy."
    )


def read_binary(stream: BinaryIO, name: str) -> Iterator[KaldiGraph]:
    """Read entries of an id, a space, and an OpenFst file of the type `vector`."""
    while id := _key(stream):
        where = f"{name}, {id}"
        yield KaldiGraph(id, where, *_BinaryEntry(stream, where).read())


def _key(stream: BinaryIO) -> str:
    key = bytearray()
    while (byte := stream.read(1)) not in (b"", b" ") and len(key) < 4096:
        key += byte
    return key.decode(errors="replace").strip()


class _BinaryEntry:
    def __init__(self, stream: BinaryIO, where: str) -> None:
        self._stream, self._where = stream, where

    def read(self) -> tuple[int, list[Transition]]:
        if (magic := self._bytes(4)).startswith(b"\0B"):
            magic = magic[2:] + self._bytes(2)
        if magic != _MAGIC or self._sized(1) != b"vector" or (kind := self._sized(1)) not in _KINDS:
            raise self._error("is not a lattice")
        _version, has_symbols, _properties, start, states, _arcs = self._numbers("<iiQqqq")
        if has_symbols & 3:
            raise self._error("has symbol tables")
        costs, is_compact = _KINDS[kind]

        def weight() -> tuple[float, float, int]:
            graph, acoustic = self._numbers(costs)
            return graph, acoustic, len(self._sized(4)) // 4 if is_compact else 0

        transitions = []
        for state in range(states):
            if (final := weight())[0] != math.inf:
                transitions.append(Transition(state, END, "0", *final))
            for _ in range(self._numbers("<q")[0]):
                sound, label = self._numbers("<ii")
                graph, acoustic, frames = weight()
                [target] = self._numbers("<i")
                frames = frames if is_compact else sound != 0
                transitions.append(Transition(state, target, str(label), graph, acoustic, frames))
                check_size(len(transitions), self._where)
        return start, transitions

    def _numbers(self, form: str) -> tuple[Any, ...]:
        return struct.unpack(form, self._bytes(struct.calcsize(form)))

    def _sized(self, item_bytes: int) -> bytes:
        return self._bytes(item_bytes * self._numbers("<i")[0])

    def _bytes(self, count: int) -> bytes:
        if not 0 <= count <= _MAX_FIELD_BYTES or len(data := self._stream.read(count)) < count:
            raise self._error("is cut off or damaged")
        return data

    def _error(self, problem: str) -> RescorerError:
        return RescorerError(
            f"{self._where}: the entry {problem}. Write it again with lattice-copy."
        )
