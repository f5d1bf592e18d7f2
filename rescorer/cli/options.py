"""The options that several commands share, and checks on their values."""

from typing import Annotated

from typer import Option

from rescorer.defaults import DEFAULT_MODEL
from rescorer.errors import RescorerError

_MODEL_HELP = "A model's file (.rlm, ARPA, Sphinx, KenLM), or a name from `rescorer plugins`."
_DEFAULT = f"[default: {DEFAULT_MODEL}]"

Model = Annotated[
    list[str] | None, Option("--model", "-m", metavar="MODEL", help=f"{_MODEL_HELP}  {_DEFAULT}")
]
Models = Annotated[
    list[str] | None,
    Option("--model", "-m", metavar="MODEL", help=f"{_MODEL_HELP} May be repeated.  {_DEFAULT}"),
]
Tokenizer = Annotated[
    str | None,
    Option(metavar="NAME", help="A tokenizer to use in place of the model's own."),
]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of the input.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Cluster = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Share the work through this Dask scheduler, or: local."),
]
NoBos = Annotated[bool, Option("--no-bos", help="Do not start each line with <s>.")]
NoEos = Annotated[bool, Option("--no-eos", help="Do not score </s> at the end of each line.")]
SplitSentences = Annotated[
    bool, Option("--split-sentences", help="The text is running prose, to split into sentences.")
]


def one_model(models: list[str] | None) -> str:
    """Return the one model that -m names, or else the default model.

    The option is a list so that a second -m is refused, and not dropped in silence.
    """
    if models and len(models) > 1:
        raise RescorerError("This command takes one model. Run it for each, or `mix` them first.")
    return models[0] if models else DEFAULT_MODEL
