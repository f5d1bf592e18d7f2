"""Groups candidate lists into batches, each with whole documents."""

from collections.abc import Iterable, Iterator

from rescorer.plugins.contracts.batch import Batch
from rescorer.plugins.contracts.candidates import CandidateList

BATCH_CANDIDATES = 2_000  # A batch of this size stays in the processor's cache.
# A longer document is cut into pieces of this size, so that memory stays bounded.
_DOCUMENT_LISTS, _DOCUMENT_CANDIDATES = 500, 50_000


def list_batches(lists: Iterable[CandidateList]) -> Iterator[Batch]:
    """Group lists into batches of about `BATCH_CANDIDATES` candidates. A batch stays as it is."""
    if isinstance(lists, Batch):
        yield lists
        return
    batch: list[CandidateList] = []
    size = 0
    for document, is_cut in _documents(lists):
        batch += document
        size += sum(len(item.candidates) for item in document)
        if size >= BATCH_CANDIDATES or is_cut:
            yield Batch(batch)
            batch, size = [], 0
    if batch:
        yield Batch(batch)


def _documents(lists: Iterable[CandidateList]) -> Iterator[tuple[list[CandidateList], bool]]:
    """Yield each run of lists of one document, and whether it was cut for its length."""
    run: list[CandidateList] = []
    size = 0
    for item in lists:
        if run and item.document != run[0].document:
            yield run, False
            run, size = [], 0
        run.append(item)
        size += len(item.candidates)
        is_cut = len(run) == _DOCUMENT_LISTS or size >= _DOCUMENT_CANDIDATES
        if is_cut or item.document is None:
            yield run, is_cut
            run, size = [], 0
    if run:
        yield run, False
