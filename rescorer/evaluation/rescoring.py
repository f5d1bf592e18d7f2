"""The batch job: ranks an input, writes it and sums it up, on all cores where it comes in parts."""

from io import BytesIO
from typing import BinaryIO

from rescorer.contracts import Format
from rescorer.evaluation.summary import Summary, Tally
from rescorer.processes import process_map
from rescorer.ranking.features import list_batches
from rescorer.ranking.reading import Input, Part


def rescore_into(stream: BinaryIO, given: Input, writer: Format, summary: Summary) -> None:
    ranker, extractor = summary.ranker, summary.ranker.extractor()
    # Other kinds of model have threads of their own, which do not survive a fork.
    if not (writer.is_by_line() and all(model.order for model in ranker.models.values())):
        writer.write(summary.observe(ranker.rank(given.lists())), stream)
        return

    def rescore(part: Part) -> tuple[bytes, list[Tally]]:
        output, tallies = BytesIO(), []
        for batch in list_batches(ranker.rank(part(), extractor)):
            tallies.append(summary.tally(batch))
            writer.write(batch, output)
        return output.getvalue(), tallies

    # The first part settles the features and gives the notes, before any worker starts.
    writer.write(summary.observe(ranker.rank(next(given.parts)(), extractor)), stream)
    for output, tallies in process_map(rescore, given.parts):
        stream.write(output)
        for tally in tallies:
            summary.add(tally)
