"""Detects whether the lists being measured are the lists that the weights were tuned on."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, pairwise

from rescorer.plugins.contracts.batch import Batch
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.ranking.batching import list_batches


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
        for batch in list_batches(lists):
            self._tuning.update(keys := keys_of(batch))
            total += sum(keys)
            yield from batch
        self.tuned_on = _digest(total)

    def add_measured(self, keys: Sequence[int]) -> None:
        self._sum += sum(keys)
        self._shared += sum(key in self._tuning for key in keys)
        self._lists += len(keys)

    @property
    def shared(self) -> int:
        """The number of measured lists that were tuned on."""
        return self._lists if _digest(self._sum) == self.tuned_on else self._shared


def keys_of(lists: Batch) -> list[int]:
    """Hash each list, without any mixtures, which an option of the run may have added."""
    is_own = [mark is not True for mark in lists.candidate_field("recombined")]
    bounds = zip(pairwise(lists.starts.tolist()), lists.references, strict=True)
    return [_key(compress(lists.texts[a:b], is_own[a:b]), wanted) for (a, b), wanted in bounds]


def _key(texts: Iterable[str], references: Sequence[str]) -> int:
    """Hash a list's texts and references, regardless of the order of its candidates."""
    data = "\n".join([*sorted(texts), *references]).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def _digest(total: int) -> str:
    return f"{total % 2**64:016x}"
