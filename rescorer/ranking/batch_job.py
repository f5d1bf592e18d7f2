"""The batch job: ranks an input, writes it and sums it up, on all cores or across a cluster."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from rescorer.plugins.contracts import Format
from rescorer.ranking.inputs.lists import Input, Part
from rescorer.ranking.summary import Summary, Tally
from rescorer.runtime.executor import Executor


def rescore_into(
    stream: BinaryIO, given: Input, writer: Format, summary: Summary, executor: Executor
) -> None:
    """Rank an input, write the lists to a stream in order, and add them to the summary."""
    ranker, extractor = summary.ranker, summary.ranker.extractor()
    fork_safe = all(model.fork_safe for model in ranker.models.values())
    given = given.with_whole_documents()
    # Sending lists to a worker costs more than an n-gram model's work on them.
    is_worth_sending = executor.is_remote or ranker.recombines
    parts = given.in_batches().parts if is_worth_sending and not given.divided else given.parts

    def work(part: Part) -> Iterator[tuple[Tally, Any]]:
        for ranked in ranker.ranked_batches(part(), extractor):
            yield summary.tally(ranked), writer.prepare(ranked)

    def done() -> Iterator[Iterable[tuple[Tally, Any]]]:
        # The first part is ranked in this process, so that the features and weights are fixed,
        # and any warnings given once, before the workers copy the ranker.
        yield from map(work, islice(parts, 1))
        ranker.metric.choose([])  # Even if it had no references, all must normalise alike.
        yield from executor.map(lambda part: [*work(part)], parts, fork_safe=fork_safe)

    def prepared() -> Iterator[Any]:
        for tally, batch in chain.from_iterable(done()):
            summary.add(tally)
            yield batch

    writer.write_prepared(prepared(), stream)
