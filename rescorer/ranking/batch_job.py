"""The batch job: ranks an input, writes it and sums it up, on all cores or across a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain, islice
from typing import BinaryIO, TypeVar

from rescorer.plugins.contracts import Format
from rescorer.plugins.contracts.candidates import CandidateList
from rescorer.ranking.features import list_batches
from rescorer.ranking.inputs.lists import Input, Part
from rescorer.ranking.summary import Summary, Tally
from rescorer.runtime.executor import Executor

T = TypeVar("T")


def rescore_into(
    stream: BinaryIO, given: Input, writer: Format, summary: Summary, executor: Executor
) -> None:
    """Rank an input, write the lists to a stream in order, and add them to the summary.

    Where the format lets each line stand alone, the workers also encode the output.
    """
    ranker, extractor = summary.ranker, summary.ranker.extractor()
    fork_safe = writer.is_by_line() and all(model.fork_safe for model in ranker.models.values())
    if not (executor.is_remote or fork_safe):
        writer.write(summary.observe(ranker.rank(given.lists())), stream)
        return
    parts = given.parts
    if executor.is_remote and not given.divided:
        parts = (partial(iter, batch) for batch in list_batches(given.lists()))

    def ranked(part: Part) -> Iterator[tuple[list[CandidateList], Tally]]:
        for batch in list_batches(ranker.rank(part(), extractor)):
            yield batch, summary.tally(batch)

    def written(part: Part) -> Iterator[tuple[bytes, Tally]]:
        for batch, tally in ranked(part):
            writer.write(batch, output := BytesIO())
            yield output.getvalue(), tally

    def results(work: Callable[[Part], Iterator[tuple[T, Tally]]]) -> Iterator[T]:
        def done() -> Iterator[Iterable[tuple[T, Tally]]]:
            # The first part is ranked in this process, so that the features and weights are fixed,
            # and any warnings given once, before the workers copy the ranker.
            yield from map(work, islice(parts, 1))
            ranker.metric.choose([])  # Even if it had no references, all must normalise alike.
            yield from executor.map(lambda part: [*work(part)], parts, fork_safe=fork_safe)

        for result, tally in chain.from_iterable(done()):
            summary.add(tally)
            yield result

    if writer.is_by_line():
        stream.writelines(results(written))
    else:
        writer.write(chain.from_iterable(results(ranked)), stream)
