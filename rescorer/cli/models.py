"""Commands that make, use and describe models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.files import writing
from rescorer.text import DEFAULT_ENCODING

if TYPE_CHECKING:
    from rescorer.ngram.model import NgramModel

_TARGET_HELP = "The model to write: .rlm or .arpa, or - for ARPA on standard output."
_LANGUAGE_HELP = "The model's language, such as en or zh, which picks WER or CER."

Text = Annotated[str, Argument(metavar="[TEXT]", help="One sentence a line.", show_default=False)]


def train(
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help=_TARGET_HELP)],
    texts: Annotated[
        list[str] | None, Argument(metavar="[TEXT]...", help="One sentence a line.")
    ] = None,
    order: Annotated[int, Option(metavar="N", help="The length of the longest n-gram.")] = 3,
    smoothing: Annotated[
        str, Option(metavar="NAME", help="See `rescorer plugins`.")
    ] = "modified-kneser-ney",
    tokenizer: Annotated[str, Option(metavar="NAME", help="It is stored in the model.")] = "words",
    lang: Annotated[str, Option(metavar="CODE", help=_LANGUAGE_HELP)] = "en",
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Train an n-gram model on text."""
    from rescorer.models import writer_for

    texts = texts or ["-"]
    options.check_files(texts, output)
    with writing(output) as stream:
        model = rescorer.train(
            [Path(text) for text in texts],
            order=order,
            smoothing=smoothing,
            tokenizer=tokenizer,
            language=lang,
            encoding=encoding,
        )
        writer_for(output).write(model, stream)
    counts = " + ".join(f"{count:,}" for count in model.info()["ngrams"])
    console.tell(f"Wrote {'the model' if output == '-' else output}: {counts} n-grams.")


def score(
    text: Text = "-",
    model: options.Model = "en",
    tokenizer: options.Tokenizer = None,
    no_bos: options.NoBos = False,
    no_eos: options.NoEos = False,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Print each line's natural log probability, a tab and the line."""
    from rescorer.corpus import read_corpus

    scorer = rescorer.load(model, tokenizer=tokenizer)
    options.check_files([text])
    console.results_are_streaming()
    for batch in read_corpus(text, encoding):
        scores = scorer.score(batch.lines, bos=not no_bos, eos=not no_eos).tolist()
        console.write("".join(map("{:.6f}\t{}\n".format, scores, batch.lines)))


def perplexity(
    text: Text = "-",
    model: options.Model = "en",
    tokenizer: options.Tokenizer = None,
    no_bos: options.NoBos = False,
    no_eos: options.NoEos = False,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: options.Json = False,
) -> None:
    """Measure a model's perplexity on text."""
    scorer = rescorer.load(model, tokenizer=tokenizer)
    options.check_files([text])
    result = scorer.perplexity(text, bos=not no_bos, eos=not no_eos, encoding=encoding)
    rows = [
        ("Perplexity", f"{result.perplexity:.4f}"),
        ("Without unknown words", f"{result.perplexity_without_oov:.4f}"),
        ("Unknown words", f"{result.oov:,} of {result.words:,} ({result.oov_rate:.2%})"),
        ("Sentences", f"{result.sentences:,}"),
        ("Tokens", f"{result.tokens:,}" + ("" if no_eos else " (with </s>)")),
        ("Log probability", f"{result.log_probability:.4f} (natural log)"),
    ]
    console.write(console.as_json(result.as_dict()) if json else console.as_table(rows, "<<"))


def convert(
    source: Annotated[str, Argument(metavar="SOURCE", help="A model's name or file.")],
    target: Annotated[str, Argument(metavar="TARGET", help=_TARGET_HELP)],
    tokenizer: options.Tokenizer = None,
    lang: Annotated[str | None, Option(metavar="CODE", help=_LANGUAGE_HELP)] = None,
) -> None:
    """Convert a model to .rlm or ARPA."""
    from rescorer.models import writer_for

    with writing(target) as stream:
        model = _load_ngrams(source).configured(tokenizer=tokenizer, language=lang)
        writer_for(target).write(model, stream)


def info(
    model: Annotated[str, Argument(metavar="[MODEL]", help="A model's name or file.")] = "en",
    verify: Annotated[
        bool, Option("--verify", help="Read all of an .rlm file and check its checksum.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Describe an n-gram model."""
    loaded = _load_ngrams(model)
    facts = loaded.info()
    rows = [
        ("Order", str(facts["order"])),
        *((f"{n}-grams", f"{count:,}") for n, count in enumerate(facts["ngrams"], 1)),
        ("Smoothing", facts["smoothing"] or "not recorded"),
        ("Tokenizer", facts["tokenizer"]),
        ("Language", facts["language"]),
        ("Size in memory", f"{facts['bytes']:,} bytes"),
    ]
    if verify:
        facts["verified"] = loaded.verify()
        rows.append(("Checksum", "correct" if facts["verified"] else "none in this format"))
    console.write(console.as_json(facts) if json else console.as_table(rows, "<<"))


def _load_ngrams(source: str) -> "NgramModel":
    from rescorer.ngram.model import NgramModel

    model = rescorer.load(source)
    if not isinstance(model, NgramModel):
        raise RescorerError(f"{source}: this command needs an n-gram model. Name one.")
    return model
