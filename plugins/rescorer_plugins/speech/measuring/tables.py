"""The figures of `measure` as tables of text, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rescorer.text.columns import as_table

Figures = dict[str, Any]

_LINE_WIDTH = 95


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


def as_text(figures: Figures, label: str) -> str:
    """Lay out the figures, and any alignments, for a terminal."""
    parts = []
    for title, rows, text_columns in tables(figures, label):
        align = ("<" * text_columns).ljust(len(rows[0]), ">")
        parts.append(f"{title}\n{as_table(rows, align)}")
    if "signature" in figures:
        parts[0] += f"Signature: {figures['signature']}\n"
    for transcript in figures["transcripts"]:
        for id, pairs in with_errors(transcript).items():
            parts.append(f"{id} in {transcript['name']}\n{''.join(_side_by_side(pairs))}")
    return "\n".join(parts)


def _side_by_side(pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Lay out an alignment in columns, with S, D or I under each error, and wrap it."""
    from rich.cells import cell_len, set_cell_size

    lines = ["REF", "HYP", "   "]
    for meant, found in pairs:
        width = max(cell_len(meant), cell_len(found), 1)
        if cell_len(lines[0]) + width > _LINE_WIDTH:
            yield from (f"{line.rstrip()}\n" for line in lines)
            lines = ["REF", "HYP", "   "]
        mark = "" if meant == found else "S" if meant and found else "D" if meant else "I"
        cells = meant or "*" * width, found or "*" * width, mark
        lines = [
            f"{line} {set_cell_size(cell, width)}" for line, cell in zip(lines, cells, strict=True)
        ]
    yield from (f"{line.rstrip()}\n" for line in lines)
