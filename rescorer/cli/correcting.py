"""Commands that correct text."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.files import name_of, writing
from rescorer.json_text import as_json
from rescorer.text import DEFAULT_ENCODING, read_exactly

if TYPE_CHECKING:
    from rescorer.contracts.correction import Correction


def correct(
    file: Annotated[str, Argument(metavar="FILE", help="Any text.", show_default=False)] = "-",
    model: options.Models = None,
    app: Annotated[
        str | None, Option(metavar="NAME", help="spelling or homophones.  [default: spelling]")
    ] = None,
    lang: Annotated[
        str | None, Option(metavar="CODE", help="en or zh.  [default: the model's]")
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Apply the edits with at least this confidence.")
    ] = None,
    words: Annotated[str | None, Option(metavar="FILE", help="Your own words, one a line.")] = None,
    confusions: Annotated[
        str | None, Option(metavar="FILE", help="Words that get mixed up, a set a line.")
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="FILE", help="Use the weights from `rescorer tune`.")
    ] = None,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="Where it goes.")] = "-",
    in_place: Annotated[bool, Option("--in-place", help="Replace the file.")] = False,
    diff: Annotated[bool, Option("--diff", help="Print the changes as a unified diff.")] = False,
    explain: Annotated[
        bool, Option("--explain", help="Print each edit and suggestion with its reasons.")
    ] = False,
    reference: Annotated[
        str | None, Option(metavar="FILE", help="Print the accuracy against this correct text.")
    ] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[
        bool, Option("--json", help="Print the text, edits and suggestions as JSON.")
    ] = False,
) -> None:
    """Correct spelling and homophones in context. All else stays byte for byte."""
    import msgspec

    from rescorer.correction.loading import load_corrector

    if diff + explain + (json or bool(reference)) > 1:
        raise RescorerError("Give only one of --diff, --explain, and --json or --reference.")
    if in_place and (file == "-" or output != "-"):
        raise RescorerError("--in-place replaces a file. Name one, and leave out -o.")
    options.check_files([file, words, confusions, weights, reference, *(model or [])], output)
    corrector = load_corrector(
        model or [], app, weights, words or (), confusions or (), lang, encoding
    )
    text, codec = read_exactly(file, encoding)
    result, report = corrector.correct(text, threshold), None
    if reference:
        figures = _accuracy(text, result.text, reference, encoding)
        report = as_json(figures) if json else _table({"": figures})
    elif json:
        report = as_json(msgspec.to_builtins(result))
    elif diff or explain:
        report = "".join((_diff if diff else _explanation)(name_of(file), text, result))
    if result.edits if in_place else output != "-" or report is None:
        with writing(file if in_place else output) as stream:
            stream.write(result.text.encode(codec, errors="replace"))
    if diff and "\n".encode(codec) == b"\n":  # Else patch could not read it in any case.
        with writing("-") as stream:
            stream.write((report or "").encode(codec, errors="replace"))
    elif report is not None:
        console.write(report)
    elif in_place:
        console.tell(
            f"{file}: {len(result.edits):,} changed, {len(result.suggestions):,} in doubt."
        )


def tune(
    files: list[str],
    output: str,
    models: list[str],
    app: str,
    language: str | None,
    regularisation: float,
    limit: float,
    encoding: str,
    json: bool,
) -> None:
    from rescorer.correction import tuning
    from rescorer.correction.files import read_pairs
    from rescorer.correction.loading import load_corrector
    from rescorer.ranking.weights_file import WeightsFile, write_weights

    pairs = [pair for file in files for pair in read_pairs(file, encoding)]
    with writing(output) as stream:
        weights, figures = tuning.tune(
            partial(load_corrector, models, app, language=language), pairs, regularisation, limit
        )
        write_weights(WeightsFile(weights, app), stream)
    report = "These are words alone, so only the error model is fitted.\n"
    if figures:
        report = _table(figures) + "Optimistic: the weights were tuned on these same pairs.\n"
    show = console.tell if output == "-" else console.write
    show(as_json(figures) if json else report)


def _accuracy(text: str, output: str, reference: str, encoding: str) -> dict[str, float | None]:
    from rescorer.correction import metrics

    texts = text, read_exactly(reference, encoding)[0], output
    sources, targets, outputs = (
        each.removeprefix("\ufeff").rstrip().splitlines() for each in texts
    )
    if len(sources) != len(targets):
        raise RescorerError(
            f"{name_of(reference)} has {len(targets):,} lines and the text {len(sources):,}. "
            "Give a line for each."
        )
    rows = zip(sources, targets, outputs, strict=True)
    return metrics.figures([metrics.statistics(*row) for row in rows if row[0].strip()])


def _table(columns: Mapping[str, Mapping[str, float | None]]) -> str:
    from rescorer.correction.metrics import LABELS

    rows = [["%", *(name.capitalize() for name in columns)]]
    for key, label in LABELS.items():
        rows.append(
            [label, *("-" if c[key] is None else f"{c[key]:.1f}" for c in columns.values())]
        )
    return console.as_table(rows, "<" + ">" * len(columns))


def _diff(name: str, text: str, result: "Correction") -> Iterator[str]:
    """A hunk for each run of changed lines. No edit changes the number of lines."""
    old, new = (each.removesuffix("\n").split("\n") for each in (text, result.text))
    changed = [n for n, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]]
    shown = sorted({n + k for n in changed for k in (-1, 0, 1)} - {-1, len(old)})
    yield f"--- {name}\n+++ {name}\n" * bool(changed)
    for _, run in groupby(enumerate(shown), lambda pair: pair[1] - pair[0]):
        lines = [n for _, n in run]
        yield "@@ -{0},{1} +{0},{1} @@\n".format(lines[0] + 1, len(lines))
        for n in lines:
            last = n + 1 == len(old) and not text.endswith("\n")
            end = "\n\\ No newline at end of file\n" if last else "\n"
            yield f" {old[n]}{end}" if old[n] == new[n] else f"-{old[n]}{end}+{new[n]}{end}"


def _explanation(name: str, text: str, result: "Correction") -> Iterator[str]:
    line, counted, line_start = 1, 0, int(text.startswith("\ufeff"))
    marked = [(e, "applied") for e in result.edits] + [(e, "suggested") for e in result.suggestions]
    for edit, fate in sorted(marked, key=lambda pair: pair[0].start):
        line += text.count("\n", counted, edit.start)
        line_start, counted = text.rfind("\n", counted, edit.start) + 1 or line_start, edit.start
        place = f"{name}:{line}:{edit.start - line_start + 1}: {edit.original}"
        if not edit.alternatives:
            yield f"{place} is unknown\n"
            continue
        yield f"{place} -> {edit.replacement} ({edit.kind}, {edit.confidence:.0%}, {fate})\n"
        if others := edit.alternatives[1:]:
            yield f"    or: {', '.join(f'{a.text} {a.confidence:.1%}' for a in others)}\n"
        parts = sorted(edit.features.items(), key=lambda part: -part[1])
        yield f"    log odds: {', '.join(f'{key} {value:+.1f}' for key, value in parts)}\n"
