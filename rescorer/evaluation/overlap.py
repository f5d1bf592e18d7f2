"""Tells whether the lists of a figure are those that its weights were tuned on."""

import hashlib
from collections.abc import Iterable, Iterator

from rescorer.contracts.candidates import CandidateList


class Overlap:
    """A weights file keeps only `tuned_on`, and so shows only that the whole set is the same."""

    def __init__(self, tuned_on: str | None = None) -> None:
        self._tuned_on, self._tuning = tuned_on, set[int]()
        self._tuning_sum = self._sum = self._lists = self._shared = 0

    def tuning(self, lists: Iterable[CandidateList]) -> Iterator[CandidateList]:
        for item in lists:
            self._tuning.add(key := _key(item))
            self._tuning_sum += key
            yield item

    def measuring(self, lists: Iterable[CandidateList]) -> Iterator[CandidateList]:
        for item in lists:
            if item.references and (self._tuning or self._tuned_on):
                self._sum += (key := _key(item))
                self._shared += key in self._tuning
                self._lists += 1
            yield item

    @property
    def tuned_on(self) -> str:
        return _digest(self._tuning_sum)

    @property
    def shared(self) -> int:
        """The number of measured lists that were tuned on."""
        return self._lists if _digest(self._sum) == self._tuned_on else self._shared


def _key(item: CandidateList) -> int:
    texts = "\n".join([*sorted(c.text for c in item.candidates), *item.references])
    return int.from_bytes(hashlib.blake2b(texts.encode(errors="replace"), digest_size=8).digest())


def _digest(total: int) -> str:
    return f"{total % 2**64:016x}"
