"""The figures of `measure` as tables of text, which the terminal and the page both show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Figures = dict[str, Any]


class FigureTable(NamedTuple):
    title: str
    rows: list[list[str]]
    """The headings, and then the rows."""
    text_columns: int = 1
    """So many columns hold text. The rest hold numbers."""


def tables(figures: Figures, label: str) -> Iterator[FigureTable]:
    transcripts, key = figures["transcripts"], figures["metric"]
    first = transcripts[0]
    heading = ["Transcript", label, "95% interval", *map(str.capitalize, first["counts"])]
    rows = [
        [
            t["name"],
            f"{t[key]:.2f}",
            _span(t["interval"]),
            *(f"{n:,}" for n in t["counts"].values()),
        ]
        for t in transcripts
    ]
    yield FigureTable(f"Utterances: {figures['utterances']:,}", [heading, *rows])
    if tests := [(t["name"], t["difference"]) for t in transcripts[1:]]:
        rows = [
            [name, f"{d['value']:+.2f}", _span(d["interval"]), f"{d['p']:.3f}"] for name, d in tests
        ]
        heading = ["Transcript", "Difference", "95% interval", "p"]
        yield FigureTable(f"Beside {first['name']}, by a paired bootstrap", [heading, *rows])
    if len(first["speakers"]) > 1:
        rows = [
            [
                who,
                f"{own['utterances']:,}",
                *(f"{t['speakers'][who][key]:.2f}" for t in transcripts),
            ]
            for who, own in first["speakers"].items()
        ]
        yield FigureTable(
            "By speaker", [["Speaker", "Utterances", *(t["name"] for t in transcripts)], *rows]
        )
    if "words" in first:
        heading = ["Transcript", "In the references", "Found", "Recall (%)", "False alarms"]
        yield FigureTable(
            "Listed words", [heading, *([t["name"], *_finds(t["words"])] for t in transcripts)]
        )
    for each in transcripts:
        if errors := each["commonest_errors"]:
            rows = [
                [_shown(e["reference"]), _shown(e["transcript"]), f"{e['count']:,}"] for e in errors
            ]
            heading = ["Reference", "Transcript", "Times"]
            yield FigureTable(f"The commonest errors of {each['name']}", [heading, *rows], 2)


def _span(interval: list[float]) -> str:
    return "{:.2f} to {:.2f}".format(*interval)


def _finds(words: Figures) -> list[str]:
    recall = "-" if words["recall"] is None else f"{words['recall']:.1f}"
    return [
        f"{words['occurrences']:,}",
        f"{words['found']:,}",
        recall,
        f"{words['false_alarms']:,}",
    ]


def _shown(unit: str) -> str:
    return {"": "(nothing)", " ": "(space)"}.get(unit, unit)


def with_errors(transcript: Figures) -> dict[str, list[tuple[str, str]]]:
    """Return the alignments of a transcript's utterances that have some error."""
    alignments = transcript.get("alignments", {}).items()
    return {id: pairs for id, pairs in alignments if any(a != b for a, b in pairs)}
