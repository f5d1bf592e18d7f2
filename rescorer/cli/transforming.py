"""Commands that make a model from other models."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.cli.saving import (
    LANGUAGE_HELP,
    TARGET_HELP,
    Bits,
    Output,
    Source,
    To,
    write_neural,
    write_ngrams,
)
from rescorer.errors import RescorerError
from rescorer.io.lines import DEFAULT_ENCODING


def mix(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Two models or more.")],
    output: Output,
    weights: Annotated[
        str | None, Option(metavar="W,W", help="One for each model.  [default: equal]")
    ] = None,
    held_out: Annotated[
        str | None, Option(metavar="TEXT", help="Fit the weights to this text, a sentence a line.")
    ] = None,
    tokenizer: options.Tokenizer = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    to: To = None,
    bits: Bits = None,
) -> None:
    """Interpolate n-gram models, or neural models from `train`, into one."""
    from rescorer.neural.model import NeuralModel
    from rescorer.plugins.loading import load_models

    given = None if weights is None else _numbers(weights)
    parts = load_models(models, tokenizer)
    mixed: Callable[[], Any] = partial(
        rescorer.mix, parts, given, held_out=held_out, encoding=encoding
    )
    if not any(isinstance(part, NeuralModel) for part in parts):
        console.tell(f"It is a {write_ngrams(output, mixed, to, bits).info()['smoothing']}.")
        return
    if to or bits:
        raise RescorerError("A neural mixture has only one form. Leave out --to and --bits.")
    shares = write_neural(output, mixed).info()["parts"]
    terms = (f"{share['weight']:.4g} {share['name']}" for share in shares)
    console.tell(f"Wrote {output}. It is a mixture of {' + '.join(terms)}.")


def prune(
    model: Source,
    output: Output,
    threshold: Annotated[
        float | None,
        Option(metavar="X", help="Drop n-grams that raise perplexity by a smaller share: 1e-8."),
    ] = None,
    size: Annotated[
        int | None, Option(metavar="N", help="Keep this many n-grams, the words among them.")
    ] = None,
    to: To = None,
    bits: Bits = None,
) -> None:
    """Shrink a model by relative entropy.

    A model holds no counts, so pruning by count, as lmplz does it, is `rescorer train --prune`.
    """
    write_ngrams(output, lambda: rescorer.prune(model, threshold=threshold, size=size), to, bits)


def convert(
    source: Annotated[str, Argument(metavar="SOURCE", help="A model's name or file.")],
    target: Annotated[str, Argument(metavar="TARGET", help=TARGET_HELP)],
    tokenizer: options.Tokenizer = None,
    lang: Annotated[str | None, Option(metavar="CODE", help=LANGUAGE_HELP)] = None,
    backward: Annotated[
        bool, Option("--backward", help="Record that the source reads from right to left.")
    ] = False,
    to: To = None,
    bits: Bits = None,
) -> None:
    """Convert a model to .rlm, ARPA, or one of KenLM's binary files."""
    from rescorer.api import load_ngrams

    settings: dict[str, Any] = {"tokenizer": tokenizer, "language": lang, "backward": backward}
    write_ngrams(target, lambda: load_ngrams(source).configured(**settings), to, bits)


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.replace(",", " ").split()]
    except ValueError:
        raise RescorerError(f"--weights is {text!r}. Give numbers with commas between.") from None
