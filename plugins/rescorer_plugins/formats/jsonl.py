from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec

from rescorer.plugin_api import CandidateList, Format, RankedBatch, Source
from rescorer.ranking.inputs.records import RecordParser
from rescorer_plugins.formats.json_batch import JsonBatch, uniform_batch
from rescorer_plugins.formats.json_values import is_json, is_json_lines, json_values


class JsonLines(Format):
    """Our own: one JSON object a line, each with its candidates."""

    application = "asr"
    priority = -1

    def __init__(self) -> None:
        self._parser = RecordParser()

    def matches(self, source: Source) -> bool:
        return is_json(source) or '"candidates"' in "".join(source.sample[:5])

    def is_by_line(self, source: Source | None = None) -> bool:
        return source is None or is_json_lines(source)

    def read(self, source: Source) -> Iterator[CandidateList]:
        return (self._parser.parse(record, where) for where, record in json_values(source))

    def read_part(self, part: Source) -> Iterable[CandidateList]:
        return uniform_batch(part, self.read) or self.read(part)

    def prepare(self, ranked: RankedBatch) -> Any:
        batch = ranked.batch
        return batch.encoded(ranked) if isinstance(batch, JsonBatch) else super().prepare(ranked)

    def write(self, lists: Iterable[CandidateList], stream: BinaryIO) -> None:
        encode = msgspec.json.Encoder().encode
        for item in lists:
            candidates = [
                {**c.fields, "text": c.text, "total": c.total, "features": c.features}
                for c in item.candidates
            ]
            record = {**item.fields, "candidates": candidates, "confidence": item.confidence}
            if item.confidence is None:
                del record["confidence"]
            stream.write(encode(record) + b"\n")
