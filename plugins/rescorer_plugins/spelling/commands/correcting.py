"""Commands that correct text."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rescorer.cli import console, options
from rescorer.errors import RescorerError, printable
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING, exact_codec
from rescorer.io.streams import name_of

if TYPE_CHECKING:
    from rescorer_plugins.spelling.correction.reports import Section


def correct(
    file: Annotated[str, Argument(metavar="FILE", help="Any text.", show_default=False)] = "-",
    model: options.Models = None,
    app: Annotated[
        str | None, Option(metavar="NAME", help="spelling or homophones.  [default: spelling]")
    ] = None,
    lang: Annotated[
        str | None,
        Option(metavar="CODE", help="Correct only this language.  [default: the model's]"),
    ] = None,
    markup: Annotated[
        str | None, Option(metavar="NAME", help="Read the file as this, such as text or python.")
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

    from rescorer_plugins.spelling.checking.correction_job import (
        accuracy,
        correct_file,
        write_through,
    )
    from rescorer_plugins.spelling.correction import reports
    from rescorer_plugins.spelling.correction.metrics import accuracy_text
    from rescorer_plugins.spelling.correction.spec import CorrectorSpec
    from rescorer_plugins.spelling.markup.plain_text import choose_markup

    if diff + explain + (json or bool(reference)) > 1:
        raise RescorerError("Give only one of --diff, --explain, and --json or --reference.")
    if in_place and (file == "-" or output != "-"):
        raise RescorerError("--in-place replaces a file. Name one, and leave out -o.")
    spec = CorrectorSpec.of(
        model or [], app, weights, words or (), confusions or (), lang, encoding
    )
    codec, reporting = exact_codec(encoding), bool(diff or explain or json or reference)
    if not in_place and (reporting or output == "-"):
        console.results_are_streaming()
    with ExitStack() as stack:
        sections = correct_file(file, codec, choose_markup(markup), spec, threshold, cluster)
        done: Iterator[Section] = stack.enter_context(closing(sections))
        if in_place or output != "-" or not reporting:
            target = None if in_place else output
            done = stack.enter_context(closing(write_through(done, file, codec, target)))
        if in_place:
            done = _counted(done, file)
        if diff or explain:
            # patch needs the file's own bytes, but can read no encoding such as UTF-16.
            shown = codec if diff and "\n".encode(codec) == b"\n" else "utf-8"
            for text in (reports.diff if diff else reports.explanation)(name_of(file), done):
                console.write(text, shown)
        elif reference:
            figures = accuracy(done, reference, codec)
            console.write(as_json(figures) if json else accuracy_text({"": figures}))
        elif json:
            console.write(as_json(msgspec.to_builtins(reports.joined(done).correction)))
        else:
            deque(done, maxlen=0)


def _counted(sections: Iterator["Section"], name: str) -> Iterator["Section"]:
    """Pass the sections on, and at the end say how much has changed."""
    changed = doubtful = 0
    for section in sections:
        changed += len(section.correction.edits)
        doubtful += len(section.correction.suggestions)
        yield section
    console.tell(f"{printable(name)}: {changed:,} changed, {doubtful:,} in doubt.")
