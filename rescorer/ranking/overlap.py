"""Detects whether the lists being measured are the lists that the weights were tuned on."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from rescorer.plugins.contracts.candidates import CandidateList


class Overlap:
    """Counts the measured lists that were also tuning lists.

    When tuning happens in the same run, each list is recognised by its hash. A weights file keeps
    only `tuned_on`, a hash of the whole set, which can show only that the two sets are identical.
    """

    def __init__(self, tuned_on: str | None = None) -> None:
        self.tuned_on, self._tuning = tuned_on, set[int]()
        self._sum = self._lists = self._shared = 0

    def tuning(self, lists: Iterable[CandidateList]) -> Iterator[CandidateList]:
        """Pass the tuning lists on, recording their hashes, and set `tuned_on` at the end."""
        total = 0
        for item in lists:
            self._tuning.add(key := key_of(item))
            total += key
            yield item
        self.tuned_on = _digest(total)

    def add_measured(self, keys: Sequence[int]) -> None:
        self._sum += sum(keys)
        self._shared += sum(key in self._tuning for key in keys)
        self._lists += len(keys)

    @property
    def shared(self) -> int:
        """The number of measured lists that were tuned on."""
        return self._lists if _digest(self._sum) == self.tuned_on else self._shared


def key_of(item: CandidateList) -> int:
    """Hash a list's texts and references, regardless of the order of its candidates."""
    texts = "\n".join([*sorted(c.text for c in item.candidates), *item.references])
    return int.from_bytes(hashlib.blake2b(texts.encode(errors="replace"), digest_size=8).digest())


def _digest(total: int) -> str:
    return f"{total % 2**64:016x}"
