"""The command that charts phrases over time."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import writing
from rescorer.text.columns import as_table

if TYPE_CHECKING:
    from rescorer_plugins.trends.series import Trends


def trends(
    patterns: Annotated[
        list[str], Argument(metavar="PATTERN...", help="Phrases, with * for a word: 'war on *'.")
    ],
    corpus: Annotated[
        list[str],
        Option(
            metavar="PATH",
            help="A folder or file of dated documents, or of Google's exports. May be repeated.",
        ),
    ],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="PAGE", help="Write a chart: chart.html.")
    ] = None,
    start: Annotated[int, Option(metavar="YEAR", help="The first year.", show_default=False)] = 0,
    end: Annotated[int, Option(metavar="YEAR", help="The last year.", show_default=False)] = 9999,
    smoothing: Annotated[
        int, Option(metavar="N", help="Average each frequency over N years on each side.")
    ] = 0,
    top: Annotated[int, Option("--top", "-n", metavar="N", help="The fillers of a *.")] = 10,
    match_case: Annotated[bool, Option("--match-case", help="Tell War from war.")] = False,
    tokenizer: Annotated[
        str | None, Option(metavar="NAME", help="Cut the text into words with this.")
    ] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: options.Json = False,
) -> None:
    """Count phrases by year, and chart their frequency."""
    import msgspec

    if output and Path(output).suffix.lower() not in (".html", ".htm"):
        raise RescorerError(f"{output}: end the chart's name in .html. For figures, use --json.")
    found = rescorer.trends(
        patterns,
        corpus,
        start=start,
        end=end,
        smoothing=smoothing,
        top=top,
        match_case=match_case,
        tokenizer=tokenizer,
        encoding=encoding,
    )
    if output:
        from rescorer_plugins.trends.page import page

        with writing(output) as stream:
            stream.write(page(found).encode(errors="replace"))
        console.tell(f"The chart is {output}")
    if json:
        console.write(as_json(msgspec.structs.asdict(found)))
    elif not output:
        console.write(_table(found))


def _table(found: "Trends") -> str:
    """Lay out a row for each year, with each phrase's frequency and, in brackets, its count."""
    years = next(iter(found.counts.values()))
    rows = [["Year", *found.counts]]
    rows += [[str(year), *(found.cell(phrase, year) for phrase in found.counts)] for year in years]
    if found.undated:
        rows.append(["No date", *(f"({count:,})" for count in found.undated_counts.values())])
    legend = f"{found.unit()}, with the count in brackets.\n" if found.per_million else ""
    return as_table(rows, "<" + ">" * len(found.counts)) + legend
