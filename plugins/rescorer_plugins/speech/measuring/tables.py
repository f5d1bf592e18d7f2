"""The figures of `measure` as tables of text, which the terminal and the page both show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Figures = dict[str, Any]


class FigureTable(NamedTuple):
    title: str
    rows: list[list[str]]
    """The headings, and then the rows."""
    text_columns: int = 1
    """The number of columns on the left that hold text. The others hold numbers."""


def tables(figures: Figures, label: str) -> Iterator[FigureTable]:
    transcripts, key = figures["transcripts"], figures["metric"]
    first = transcripts[0]
    rows = [["Transcript", label, "95% interval", *map(str.capitalize, first["counts"])]]
    for each in transcripts:
        counts = (f"{count:,}" for count in each["counts"].values())
        rows.append([each["name"], f"{each[key]:.2f}", _interval(each), *counts])
    yield FigureTable(f"Utterances: {figures['utterances']:,}", rows)
    if len(transcripts) > 1:
        rows = [["Transcript", "Difference", "95% interval", "p"]]
        for each in transcripts[1:]:
            name, test = each["name"], each["difference"]
            rows.append([name, f"{test['value']:+.2f}", _interval(test), f"{test['p']:.3f}"])
        yield FigureTable(f"Beside {first['name']}, by a paired bootstrap", rows)
    if len(first["speakers"]) > 1:
        rows = [["Speaker", "Utterances", *(each["name"] for each in transcripts)]]
        for speaker, own in first["speakers"].items():
            values = (f"{each['speakers'][speaker][key]:.2f}" for each in transcripts)
            rows.append([speaker, f"{own['utterances']:,}", *values])
        yield FigureTable("By speaker", rows)
    if "words" in first:
        rows = [["Transcript", "In the references", "Found", "Recall (%)", "False alarms"]]
        rows += ([each["name"], *_listed_word_cells(each["words"])] for each in transcripts)
        yield FigureTable("Listed words", rows)
    for each in transcripts:
        if errors := each["commonest_errors"]:
            rows = [["Reference", "Transcript", "Times"]]
            for e in errors:
                rows.append([_shown(e["reference"]), _shown(e["transcript"]), f"{e['count']:,}"])
            yield FigureTable(f"The commonest errors of {each['name']}", rows, text_columns=2)


def _interval(figure: Figures) -> str:
    return "{:.2f} to {:.2f}".format(*figure["interval"])


def _listed_word_cells(words: Figures) -> list[str]:
    recall = "-" if words["recall"] is None else f"{words['recall']:.1f}"
    occurrences, found = f"{words['occurrences']:,}", f"{words['found']:,}"
    return [occurrences, found, recall, f"{words['false_alarms']:,}"]


def _shown(unit: str) -> str:
    return {"": "(nothing)", " ": "(space)"}.get(unit, unit)


def with_errors(transcript: Figures) -> dict[str, list[tuple[str, str]]]:
    """Return the alignments of a transcript's utterances that have some error."""
    alignments = transcript.get("alignments", {}).items()
    return {id: pairs for id, pairs in alignments if any(a != b for a, b in pairs)}
