"""The command that trains a model."""

from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.cli.saving import (
    LANGUAGE_HELP,
    Bits,
    Output,
    To,
    write_neural,
    write_ngrams,
)
from rescorer.defaults import (
    CONTEXT_EPOCHS,
    DEFAULT_LANGUAGE,
    DEFAULT_ORDER,
    DEFAULT_SMOOTHING,
    NEURAL_EPOCHS,
)
from rescorer.errors import RescorerError, near_match
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import writing
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import parse_spec

_FOR_ALL = {"output", "text", "lang", "split_sentences", "encoding", "architecture"}
_FOR_WORDS = {"tokenizer", "vocabulary", "min_count", "max_words", "backward", "held_out"}
_FOR_NEURAL = _FOR_WORDS | {"epochs", "seed"}
_FOR_OTHERS = {
    "ngram": _FOR_WORDS
    | {"order", "smoothing", "closed", "prune", "counts", "memory", "cluster", "to", "bits"},
    "context": {"confusions", "epochs"},
}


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
            help="ngram, feedforward, lstm, or context for a corrector's network. With any "
            "options, as in lstm:size=400.",
        ),
    ] = "ngram",
    confusions: Annotated[
        str | None,
        Option(metavar="FILE", help="For context: words that get mixed up, a set a line."),
    ] = None,
    epochs: Annotated[
        int | None,
        Option(
            metavar="N",
            help=f"For a network: the most passes over the text.  [default: {NEURAL_EPOCHS}; "
            f"for context, {CONTEXT_EPOCHS}]",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For a neural model: the random seed.")] = 0,
) -> None:
    """Train an n-gram model, a neural model or a context network on text."""
    _check_architecture(architecture, locals())
    texts = text or ["-"]
    if any(name.isdecimal() and not Path(name).exists() for name in texts):
        raise RescorerError("A number is given as a file. Write counts with commas: --prune 0,1,1.")
    if architecture == "context":
        if Path(output).suffix != ".context":
            raise RescorerError(f"{output}: end the name of a context network in .context.")
        with writing(output) as stream:
            rescorer.train_context(
                [Path(name) for name in texts],
                language=lang,
                confusions=confusions or (),
                epochs=CONTEXT_EPOCHS if epochs is None else epochs,
                split_sentences=split_sentences,
                encoding=encoding,
            ).write(stream)
        return
    if architecture != "ngram":
        checkpoint = Path(f"{output}.checkpoint")
        model = write_neural(
            output,
            lambda: rescorer.train_neural(
                [Path(name) for name in texts],
                architecture,
                held_out=held_out,
                epochs=NEURAL_EPOCHS if epochs is None else epochs,
                seed=seed,
                checkpoint=checkpoint,
                tokenizer=tokenizer,
                language=lang,
                vocabulary=vocabulary,
                min_count=min_count,
                max_words=max_words,
                backward=backward,
                split_sentences=split_sentences,
                encoding=encoding,
            ),
        )
        checkpoint.unlink(missing_ok=True)
        [part] = model.info()["parts"]
        console.tell(f"Wrote {output}, with the weights of epoch {part['epochs']}.")
        return
    write_ngrams(
        output,
        lambda: rescorer.train(
            [Path(name) for name in texts],
            order=order,
            smoothing=smoothing,
            tokenizer=tokenizer,
            language=lang,
            vocabulary=vocabulary,
            min_count=min_count,
            max_words=max_words,
            closed=closed,
            backward=backward,
            prune=prune,
            held_out=held_out,
            counts=counts,
            split_sentences=split_sentences,
            encoding=encoding,
            memory=memory,
            cluster=cluster,
        ),
        to,
        bits,
    )


def _check_architecture(name: str, given: Mapping[str, object]) -> None:
    """Refuse an unknown architecture, and any option of `train` that it would ignore."""
    if name not in _FOR_OTHERS and parse_spec(name)[0] not in registry().entries("trainer"):
        known = [*_FOR_OTHERS, *registry().entries("trainer")]
        raise RescorerError(
            f"--architecture is {name!r}.{near_match(name, known)} Choose from {', '.join(known)}."
        )
    taken = _FOR_ALL | _FOR_OTHERS.get(name, _FOR_NEURAL)
    for option, parameter in signature(train).parameters.items():
        if option not in taken and given[option] != parameter.default:
            flag = option.replace("_", "-")
            raise RescorerError(f"--{flag} is not for --architecture {name}. Leave it out.")
