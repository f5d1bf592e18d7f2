import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Format, Source
from rescorer.ranking.inputs.records import RecordParser
from rescorer_plugins.formats.rows import number

_LINE = re.compile(r"([STHDP])-(\d{1,18})(?:\t|\s*\Z)(.*)")


class Fairseq(Format):
    """The output of fairseq-generate and fairseq-interactive, put into the order of its ids."""

    application = "translation"
    numbered = True
    priority = 1

    def matches(self, source: Source) -> bool:
        return bool(re.search(r"^H-\d+\t-?\d", source.head, re.MULTILINE))

    def read(self, source: Source) -> Iterator[CandidateList]:
        records: dict[int, dict[str, Any]] = defaultdict(lambda: {"candidates": []})
        places: dict[int, str] = {}
        for where, line in source.lines():
            if match := _LINE.match(line):  # The rest is the log, alignments and the summary.
                places.setdefault(id := int(match[2]), where)
                _add(records[id], match[1], match[3], where)
        parser = RecordParser()
        for id in sorted(records):
            yield parser.parse({"id": id, **records.pop(id)}, places[id])


def _add(record: dict[str, Any], kind: str, rest: str, where: str) -> None:
    """Add a line to its record. `kind` is the line's first letter.

    S is the source, T the reference, H a hypothesis, D its detokenized text, and P its token
    scores.
    """
    candidates = record["candidates"]
    score, _, text = rest.partition("\t")
    if kind in "ST":
        if (key := "source" if kind == "S" else "reference") in record:
            raise RescorerError(f"{where}: this id has come before. Give the output of one run.")
        record[key] = rest.strip()
    elif kind == "H":
        candidates.append({"text": text.strip(), "scores": {"first_pass": number(score, where)}})
    elif not candidates:
        raise RescorerError(f"{where}: no H line comes before this. Give the whole output.")
    elif kind == "D":
        candidates[-1]["text"] = text.strip()
    else:
        candidates[-1]["scores"]["sum"] = sum(number(value, where) for value in rest.split())
