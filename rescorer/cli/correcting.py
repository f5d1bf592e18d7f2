"""Commands that correct text."""

import codecs
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING, exact_codec, read_exactly
from rescorer.io.streams import name_of, writing

if TYPE_CHECKING:
    from rescorer.correction.reports import Section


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
    cluster: options.Cluster = None,
) -> None:
    """Correct spelling and homophones in context. All else stays byte for byte."""
    import msgspec

    from rescorer.correction import reports
    from rescorer.correction.excerpts import sections
    from rescorer.correction.loading import load_corrector, read_files
    from rescorer.runtime.cluster import connected
    from rescorer.runtime.forks import process_map

    if diff + explain + (json or bool(reference)) > 1:
        raise RescorerError("Give only one of --diff, --explain, and --json or --reference.")
    if in_place and (file == "-" or output != "-"):
        raise RescorerError("--in-place replaces a file. Name one, and leave out -o.")
    options.check_files([file, words, confusions, weights, reference, *(model or [])], output)
    own = read_files(app, weights, words or (), confusions or (), encoding)  # Workers may not.
    load = partial(load_corrector, model or [], *own, lang)
    corrector, codec = load(), exact_codec(encoding)
    reporting = bool(diff or explain or json or reference)
    if not in_place and (reporting or output == "-"):
        console.results_are_streaming()

    def corrected(text: str) -> reports.Section:
        return reports.Section(text, corrector.correct(text, threshold))

    with ExitStack() as stack:
        workers = stack.enter_context(connected(cluster))
        if workers:
            workers.reload(corrector, load)
        texts = sections(read_exactly(file, codec))
        done: Iterator[reports.Section] = map(corrected, texts)
        if workers:
            done = workers.map(corrected, texts)
        elif all(model.order for model in corrector.others):  # Others' threads survive no fork.
            done = chain(islice(done, 1), process_map(corrected, texts))  # The first compiles.
        if in_place or output != "-" or not reporting:
            target = file if in_place else output
            done = stack.enter_context(closing(_saved(done, target, codec, in_place)))
        if diff or explain:
            # patch needs the file's own bytes, but can read no encoding such as UTF-16.
            shown = codec if diff and "\n".encode(codec) == b"\n" else "utf-8"
            for text in (reports.diff if diff else reports.explanation)(name_of(file), done):
                console.write(text, shown)
        elif reference:
            text, correction = reports.joined(done)
            figures = _accuracy(text, correction.text, reference, codec)
            console.write(as_json(figures) if json else _table({"": figures}))
        elif json:
            console.write(as_json(msgspec.to_builtins(reports.joined(done).correction)))
        else:
            deque(done, maxlen=0)


class _Unchanged(Exception):
    """Drops the new copy of a file, which then keeps its date."""


def _saved(
    sections: Iterator["Section"], path: str, codec: str, in_place: bool
) -> Generator["Section", None, None]:
    """Pass the sections on, and write their corrected text."""
    encoder, changed, doubtful = codecs.getincrementalencoder(codec)("replace"), 0, 0
    with suppress(_Unchanged), writing(path) as stream:
        for section in sections:
            stream.write(encoder.encode(section.correction.text))
            changed += len(section.correction.edits)
            doubtful += len(section.correction.suggestions)
            yield section
        stream.write(encoder.encode("", final=True))
        if in_place and not changed:
            raise _Unchanged
    if in_place:
        console.tell(f"{path}: {changed:,} changed, {doubtful:,} in doubt.")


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
    from rescorer.correction.loading import load_corrector
    from rescorer.correction.user_files import read_pairs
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


def _accuracy(text: str, output: str, reference: str, codec: str) -> dict[str, float | None]:
    from rescorer.correction import metrics

    texts = text, "".join(read_exactly(reference, codec)), output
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
