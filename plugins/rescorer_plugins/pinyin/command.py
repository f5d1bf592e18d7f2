"""The command that converts pinyin."""

from typing import Annotated

from typer import Argument, Option

from rescorer.cli import console, options
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import writing


def pinyin(
    file: Annotated[
        str, Argument(metavar="FILE", help="One sentence a line.", show_default=False)
    ] = "-",
    model: options.Models = None,
    top: Annotated[
        int | None,
        Option("--top", "-k", metavar="K", help="Print the K best with their scores."),
    ] = None,
    fuzzy: Annotated[
        bool, Option("--fuzzy", help="Take z/zh, c/ch, s/sh, n/l, f/h and -n/-ng as alike.")
    ] = False,
    output: Annotated[str, Option("--output", "-o", metavar="OUT", help="Where it goes.")] = "-",
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[bool, Option("--json", help="Print candidate lists as JSON Lines.")] = False,
) -> None:
    """Convert pinyin to Chinese characters, with or without tones and spaces."""
    import msgspec

    from rescorer.plugins.corpora import read_corpus
    from rescorer.plugins.loading import versioned
    from rescorer_plugins.pinyin.transliterator import load_transliterator

    transliterator = load_transliterator(versioned(model or []), fuzzy)
    if output == "-":
        console.results_are_streaming()
    with writing(output) as stream:
        for batch in read_corpus(file, encoding):
            with batch.located():
                lists = transliterator.convert(batch.lines, 1 if top is None else top)
                for line, candidates in zip(batch.lines, lists, strict=True):
                    if json:
                        rows = [
                            {"text": c.text, "scores": {"first_pass": c.total}} for c in candidates
                        ]
                        result = msgspec.json.encode({"source": line, "candidates": rows}).decode()
                    elif top:
                        result = "".join(f"{c.total:.6f}\t{c.text}\n" for c in candidates)
                    else:
                        result = candidates[0].text
                    stream.write(f"{result}\n".encode())
            stream.flush()
