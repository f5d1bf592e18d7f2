"""Remembers which stretches of a document are prose or strings, to spare a second parse."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple, Self


class Zone(IntEnum):
    CODE = 0
    PROSE = 1
    FROZEN = 2
    """Prose that must not be fixed."""
    STRING = 3
    UNREAD = 4


class Zones(NamedTuple):
    """The start of each stretch as 32-bit numbers, and its zone. As bytes they decode at once."""

    starts: bytes
    zones: bytes

    @classmethod
    def of(cls, spans: Iterable[tuple[int, int, Zone]]) -> Self:
        """What no span covers is code. Where two overlap, the first keeps its part."""
        starts, zones = array("i", [0]), bytearray([Zone.CODE])
        for start, end, zone in sorted(spans):
            if end > starts[-1]:
                starts.extend([max(start, starts[-1]), end])
                zones.extend([zone, Zone.CODE])
        return cls(starts.tobytes(), bytes(zones))

    def at(self, offset: int) -> Zone:
        return Zone(self.zones[bisect_right(memoryview(self.starts).cast("i"), offset) - 1])
