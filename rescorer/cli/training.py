"""The command that trains a model."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.cli.saving import LANGUAGE_HELP, Bits, Output, To, write_neural, write_ngrams
from rescorer.defaults import DEFAULT_LANGUAGE, DEFAULT_ORDER, DEFAULT_SMOOTHING, NEURAL_EPOCHS
from rescorer.errors import RescorerError, near_match
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import writing
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import default_options, parse_spec

_NGRAM = "ngram"
_FUNCTION_PREFIX = "train_"  # An application adds an architecture by a function with such a name.


def train(
    output: Output,
    text: Annotated[list[str] | None, Argument(metavar="TEXT", help="One sentence a line.")] = None,
    order: Annotated[
        int, Option(metavar="N", help="The length of the longest n-gram.")
    ] = DEFAULT_ORDER,
    smoothing: Annotated[
        str,
        Option(metavar="NAME", help="With any options, as in add-k:k=0.5. See `rescorer plugins`."),
    ] = DEFAULT_SMOOTHING,
    tokenizer: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="With any options, as in words:lowercase=false, or an .rlm file whose tokenizer "
            "to use. The model stores it.  [default: words; with --counts, whitespace]",
        ),
    ] = None,
    lang: Annotated[str, Option(metavar="CODE", help=LANGUAGE_HELP)] = DEFAULT_LANGUAGE,
    vocabulary: Annotated[
        str | None, Option(metavar="FILE", help="The words, one a line. The rest are <unk>.")
    ] = None,
    min_count: Annotated[int, Option(metavar="N", help="Train rarer words as <unk>.")] = 1,
    max_words: Annotated[
        int | None, Option(metavar="N", help="Keep the most frequent words. The rest are <unk>.")
    ] = None,
    closed: Annotated[bool, Option("--closed", help="Have no <unk>: refuse other words.")] = False,
    backward: Annotated[bool, Option("--backward", help="Read from right to left.")] = False,
    prune: Annotated[
        str,
        Option(metavar="COUNTS", help="Drop n-grams seen at most this often, by order: 0,1,1."),
    ] = "0",
    held_out: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="Other text, to stop a network's training by, or for jelinek-mercer to fit to.",
        ),
    ] = None,
    counts: Annotated[
        bool, Option("--counts", help="The input is lines of an n-gram and its count.")
    ] = False,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = DEFAULT_ENCODING,
    memory: Annotated[
        str | None,
        Option(
            metavar="SIZE",
            help="Stay within this, such as 2G, with files in TMPDIR.  [default: what is free]",
        ),
    ] = None,
    cluster: options.Cluster = None,
    to: To = None,
    bits: Bits = None,
    architecture: Annotated[
        str,
        Option(
            metavar="NAME",
            help="ngram, feedforward, lstm, or an application's own. With any options, as in "
            "lstm:size=400.",
        ),
    ] = _NGRAM,
    confusions: Annotated[
        str | None,
        Option(
            metavar="FILE", help="For a corrector's network: words that get mixed up, a set a line."
        ),
    ] = None,
    epochs: Annotated[
        int | None,
        Option(
            metavar="N",
            help=f"For a network: the most passes over the text.  [default: {NEURAL_EPOCHS}, "
            "or the application's own]",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For a neural model: the random seed.")] = 0,
) -> None:
    """Train an n-gram model, a neural model or an application's network on text."""
    given, files = dict(locals()), [Path(name) for name in text or ["-"]]
    if any(str(file).isdecimal() and not file.exists() for file in files):
        raise RescorerError("A number is given as a file. Write counts with commas: --prune 0,1,1.")
    if architecture == _NGRAM:
        keywords = _keywords(rescorer.train, given, "to", "bits")
        write_ngrams(output, lambda: rescorer.train(files, **keywords), to, bits)
    elif parse_spec(architecture)[0] in registry().entries("trainer"):
        keywords = _keywords(rescorer.train_neural, given)
        keywords |= {"architecture": architecture, "checkpoint": Path(f"{output}.checkpoint")}
        model = write_neural(output, lambda: rescorer.train_neural(files, **keywords))
        keywords["checkpoint"].unlink(missing_ok=True)
        [part] = model.info()["parts"]
        console.tell(f"Wrote {output}, with the weights of epoch {part['epochs']}.")
    else:
        function = _application_function(architecture)
        keywords = _keywords(function, given)
        if Path(output).suffix != f".{architecture}":
            raise RescorerError(
                f"{output}: end the name of a {architecture} network in .{architecture}."
            )
        with writing(output) as stream:
            function(files, **keywords).write(stream)


def _application_function(architecture: str) -> Callable[..., Any]:
    """Return the function by which an application trains an architecture, or refuse the name."""
    offered = {
        name.removeprefix(_FUNCTION_PREFIX): entry
        for name, entry in registry().entries("function").items()
        if name.startswith(_FUNCTION_PREFIX)
    }
    if architecture not in offered:
        known = [_NGRAM, *offered, *registry().entries("trainer")]
        raise RescorerError(
            f"--architecture is {architecture!r}.{near_match(architecture, known)} "
            f"Choose from {', '.join(known)}."
        )
    return offered[architecture].load()


def _keywords(function: Callable[..., Any], given: Mapping[str, Any], *also: str) -> dict[str, Any]:
    """Return the options that the user has set, as keywords, and refuse any that would be ignored.

    `also` names the options that the command uses itself for this architecture.
    """
    keywords, taken = {}, default_options(function)
    for name, default in default_options(train).items():
        if given[name] != default and name not in ("output", "text", "architecture", *also):
            if (keyword := "language" if name == "lang" else name) not in taken:
                raise RescorerError(
                    f"--{name.replace('_', '-')} is not for --architecture "
                    f"{given['architecture']}. Leave it out."
                )
            keywords[keyword] = given[name]
    return keywords
