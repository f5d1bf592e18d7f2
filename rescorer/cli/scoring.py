"""Commands that measure text with a model."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.runtime.overwriting import announce_outputs
from rescorer.text.columns import as_table

if TYPE_CHECKING:
    from rescorer.plugins.contracts.scores import ScoredToken

Text = Annotated[str, Argument(metavar="TEXT", help="One sentence a line.", show_default=False)]


def score(
    text: Text = "-",
    model: options.Model = None,
    tokenizer: options.Tokenizer = None,
    explain: Annotated[
        bool, Option("--explain", help="Also show each token's probability and matched order.")
    ] = False,
    no_bos: options.NoBos = False,
    no_eos: options.NoEos = False,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = DEFAULT_ENCODING,
    cluster: options.Cluster = None,
) -> None:
    """Print each line after its natural log probability."""
    from rescorer.io.corpus import Sentences
    from rescorer.plugins.corpora import read_corpus
    from rescorer.runtime.executor import open_executor

    load = partial(rescorer.load, options.one_model(model), tokenizer=tokenizer)
    scorer, bos, eos = load(), not no_bos, not no_eos
    announce_outputs(["-"])  # Scores that are appended to the text would be scored without end.
    console.results_are_streaming()

    def scored(batch: Sentences) -> str:
        with batch.located():
            scores = scorer.score(batch.lines, bos=bos, eos=eos).tolist()
        lines = map("{:.6f}\t{}\n".format, scores, batch.lines)
        if not explain:
            return "".join(lines)
        tokens = (scorer.explain(sentence, bos=bos, eos=eos) for sentence in batch.lines)
        return "".join(line + _explanation(each) for line, each in zip(lines, tokens, strict=True))

    with open_executor(cluster) as executor:
        executor.reload(scorer, load)
        batches = read_corpus(text, encoding, split_sentences)
        for output in executor.map(scored, batches):
            console.write(output)


def _explanation(tokens: list["ScoredToken"]) -> str:
    rows = [
        (
            f"    {token.log_probability:.6f}",
            f"p={token.probability:.3g}",
            "unknown" if token.unknown else f"{token.order}-gram" if token.order else "",
            token.text,
        )
        for token in tokens
    ]
    return as_table(rows, "><<<")


def perplexity(
    text: Text = "-",
    model: options.Model = None,
    tokenizer: options.Tokenizer = None,
    no_bos: options.NoBos = False,
    no_eos: options.NoEos = False,
    split_sentences: options.SplitSentences = False,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: options.Json = False,
    carry_state: Annotated[
        bool, Option("--carry-state", help="Have an LSTM read each sentence after those before it.")
    ] = False,
) -> None:
    """Measure a model's perplexity on text."""
    scorer = rescorer.load(options.one_model(model), tokenizer=tokenizer)
    measure = scorer.perplexity
    if carry_state:
        from rescorer.neural.model import NeuralModel

        if not isinstance(scorer, NeuralModel):
            raise RescorerError(f"{scorer.name} has no state to carry. Leave out --carry-state.")
        measure = partial(scorer.perplexity, carry_state=True)
    result = measure(
        text, bos=not no_bos, eos=not no_eos, split_sentences=split_sentences, encoding=encoding
    )
    rows = [
        ("Perplexity", f"{result.perplexity:.4f}"),
        ("Without unknown words", f"{result.perplexity_without_oov:.4f}"),
        ("Cross-entropy", f"{result.cross_entropy:.4f} bits per token"),
        ("Bits per character", f"{result.bits_per_character:.4f}"),
        ("Sentences", f"{result.sentences:,}"),
        ("Tokens", f"{result.tokens:,}{' (with </s>)' if result.tokens > result.words else ''}"),
        ("Unknown words", f"{result.oov:,} of {result.words:,} ({result.oov_rate:.2%})"),
        *(
            (f"{order}-gram hits", f"{hits:,} ({hits / result.tokens:.2%})")
            for order, hits in enumerate(result.hits, 1)
        ),
        ("Log probability", f"{result.log_probability:.4f} (natural log)"),
    ]
    console.write(as_json(result.as_dict()) if json else as_table(rows, "<<"))
