"""The figures of `measure` as tables of text, which the terminal and the page both show."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rescorer.text.columns import as_table

Figures = dict[str, Any]

_LINE_WIDTH = 95
_NAMES = 10


class FigureTable(NamedTuple):
    title: str
    rows: list[list[str]]
    """The headings, and then the rows."""
    text_columns: int = 1
    """The number of columns on the left that hold text. The others hold numbers."""
    is_list: bool = False
    """Whether it has too many rows to be shown as cards on a phone."""


def conditions(figures: Figures) -> dict[str, str]:
    """Say what the figures were measured against, and how."""
    said = {"Reference": ", ".join(figures["references"])} if "references" in figures else {}
    said["Normalisation"] = figures["normalisation"]
    if figures["normalisation_is_chosen"]:
        said["Normalisation"] += ", by default for these texts. To count all, give --normalise none"
    if figures["alignment"] == "sclite":
        said["Alternatives"] = "counted as by sclite -D"
    if "signature" in figures:
        said["Signature"] = figures["signature"]
    if not (units := figures["resampled"]):
        return said | {"Intervals": "none, since there is too little text"}
    said["Intervals"] = f"from {units['count']:,} {units['unit']}"
    if units["unit"] == "blocks":
        said["Intervals"] += ", so they hold for these recordings, and others may differ more"
    return said


def overall_tables(figures: Figures, label: str) -> Iterator[FigureTable]:
    transcripts, key = figures["transcripts"], figures["metric"]
    first = transcripts[0]

    def if_resampled(*cells: str) -> Sequence[str]:
        return cells if figures["resampled"] else ()

    kinds = map(str.capitalize, first["counts"])
    rows = [["Transcript", label, *if_resampled("95% interval"), *kinds]]
    for each in transcripts:
        counts = (f"{count:,}" for count in each["counts"].values())
        rows.append([each["name"], f"{each[key]:.2f}", *if_resampled(_interval(each)), *counts])
    yield FigureTable(f"Utterances: {figures['utterances']:,}", rows)
    if len(transcripts) > 1:
        rows = [["Transcript", "Difference", *if_resampled("95% interval", "p")]]
        for each in transcripts[1:]:
            name, test = each["name"], each["difference"]
            cells = if_resampled(_interval(test), f"{test['p']:.3f}")
            rows.append([name, f"{test['value']:+.2f}", *cells])
        yield FigureTable(f"Beside {first['name']}", rows)
    if "words" in first:
        rows = [["Transcript", "In the references", "Found", "Recall (%)", "False alarms"]]
        rows += ([each["name"], *_listed_word_cells(each["words"])] for each in transcripts)
        yield FigureTable("Listed words", rows)


def details(figures: Figures, most_names: int | None) -> Iterator[FigureTable]:
    transcripts, key = figures["transcripts"], figures["metric"]
    if len(speakers := transcripts[0]["speakers"]) > 1:
        rows = [["Speaker", "Utterances", *(each["name"] for each in transcripts)]]
        for speaker, own in speakers.items():
            values = (f"{each['speakers'][speaker][key]:.2f}" for each in transcripts)
            rows.append([speaker, f"{own['utterances']:,}", *values])
        yield FigureTable("By speaker", rows)
    for each in transcripts:
        if wrong := _wrong_names(each)[:most_names]:
            rows = [["Name", "In the references", "Missed", "False alarms"], *wrong]
            yield FigureTable(
                f"The names most often missed or false in {each['name']}", rows, is_list=True
            )
    for each in transcripts:
        if errors := each["commonest_errors"]:
            rows = [["Reference", "Transcript", "Times"]]
            for e in errors:
                rows.append([_shown(e["reference"]), _shown(e["transcript"]), f"{e['count']:,}"])
            yield FigureTable(f"The commonest errors of {each['name']}", rows, text_columns=2)


def _wrong_names(transcript: Figures) -> list[list[str]]:
    counts = {
        name: (own["occurrences"], own["occurrences"] - own["found"], own["false_alarms"])
        for name, own in transcript.get("words", {}).get("each", {}).items()
    }
    errors = Counter({name: missed + false for name, (_, missed, false) in counts.items()})
    return [[name, *(f"{n:,}" for n in counts[name])] for name, _ in (+errors).most_common()]


def _interval(figure: Figures) -> str:
    return "{:.2f} to {:.2f}".format(*figure["interval"])


def _listed_word_cells(words: Figures) -> list[str]:
    recall = "-" if words["recall"] is None else f"{words['recall']:.1f}"
    occurrences, found = f"{words['occurrences']:,}", f"{words['found']:,}"
    return [occurrences, found, recall, f"{words['false_alarms']:,}"]


def _shown(unit: str) -> str:
    return {"": "(nothing)", " ": "(space)"}.get(unit, unit)


def as_text(figures: Figures, label: str, with_details: bool = True) -> str:
    """Lay out the figures, and any alignments, for a terminal."""
    parts = []
    more = details(figures, _NAMES) if with_details else ()
    for table in (*overall_tables(figures, label), *more):
        align = ("<" * table.text_columns).ljust(len(table.rows[0]), ">")
        parts.append(f"{table.title}\n{as_table(table.rows, align)}")
    parts[0] += "".join(f"{name}: {text}\n" for name, text in conditions(figures).items())
    for transcript in figures["transcripts"]:
        for id, pairs in transcript.get("alignments", {}).items():
            if any(meant != found for meant, found in pairs):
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
