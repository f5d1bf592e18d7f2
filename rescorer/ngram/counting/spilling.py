"""Decides whether a corpus is trained in memory or on disk."""

import tempfile
from collections import deque
from collections.abc import Iterator
from itertools import chain

from rescorer.ngram.counting.induced_sorting import MAX_INDEX
from rescorer.runtime.arrays import Array
from rescorer.runtime.notes import log
from rescorer.runtime.storage.memory import resident_memory, usable_memory
from rescorer.runtime.storage.workspace import IN_MEMORY, Disk, Workspace

LEAST_BUDGET = 500 << 20

# These give the peak memory of training, as measured on text in which no n-gram repeats.
_TOKEN_BYTES, _TOKEN_BYTES_PER_ORDER = 36, 26
_SHARE_OF_MEMORY = 0.8


def store_corpus(parts: Iterator[Array], order: int, budget: int | None) -> tuple[Array, Workspace]:
    """Join a corpus's tokens, and return them with the workspace in which to train.

    The workspace is on disk if training in memory might exceed the budget, which is in bytes.
    """
    budget = budget or int(usable_memory() * _SHARE_OF_MEMORY)
    held, total = deque[Array](), 0
    for part in parts:
        held.append(part)
        total += len(part)
        needed = total * (_TOKEN_BYTES + _TOKEN_BYTES_PER_ORDER * (order - 1))
        if resident_memory() + needed > budget or total > MAX_INDEX:
            log.warning(
                "Using temporary files in %s to stay within %s MB of memory%s.",
                tempfile.gettempdir(),
                f"{max(budget, LEAST_BUDGET) >> 20:,}",
                ", the least that training needs" if budget < LEAST_BUDGET else "",
            )
            disk, first = Disk(budget), (held.popleft() for _ in range(len(held)))
            return disk.join(chain(first, parts)), disk
    return IN_MEMORY.join(held), IN_MEMORY
