"""The options and the last step of the commands that write a model."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rescorer.cli import console
from rescorer.io.streams import writing

if TYPE_CHECKING:
    from rescorer.neural.model import NeuralModel
    from rescorer.ngram.model import NgramModel


TARGET_HELP = (
    "The model to write: .rlm, .arpa, any name with --to, or - for ARPA on standard output. "
    "For a neural model, .safetensors."
)
LANGUAGE_HELP = "The code of the model's language. It picks the tokenizer, and WER or CER."

Output = Annotated[str, Option("--output", "-o", metavar="MODEL", help=TARGET_HELP)]
Source = Annotated[str, Argument(metavar="MODEL", help="A model's name or file.")]
To = Annotated[
    str | None,
    Option(
        metavar="FORM",
        help="rlm, arpa, compact (a small .rlm), kenlm-trie or kenlm-probing.  "
        "[default: by the extension]",
    ),
]
Bits = Annotated[
    int | None,
    Option(metavar="N", help="Quantise compact or kenlm-trie: 8 loses little.  [default: exact]"),
]


def write_ngrams(
    output: str, make: Callable[[], "NgramModel"], to: str | None = None, bits: int | None = None
) -> "NgramModel":
    """Make a model and write it. The output is opened first, so that a wrong path fails early."""
    from rescorer.plugins.loading import writer_for

    writer = writer_for(output, to, bits)
    with writing(output) as stream:
        model = make()
        with model.tables.space.watched():
            writer.write(model, stream)
    counts = " + ".join(f"{count:,}" for count in model.info()["ngrams"])
    console.tell(f"Wrote {'the model' if output == '-' else output}: {counts} n-grams.")
    return model


def write_neural(output: str, make: Callable[[], "NeuralModel"]) -> "NeuralModel":
    from rescorer.neural.model import check_output

    check_output(output)
    with writing(output) as stream:
        (model := make()).write(stream)
    return model
