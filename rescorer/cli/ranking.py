"""Commands that rank candidates."""

from collections import deque
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import rescorer
from rescorer.cli import console, options
from rescorer.errors import RescorerError
from rescorer.files import writing
from rescorer.registry import registry
from rescorer.text import DEFAULT_ENCODING

App = Annotated[str, Option(metavar="NAME", help="The application, which picks the features.")]
Metric = Annotated[
    str | None,
    Option(metavar="NAME", help="Such as wer or cer.  [default: by the model's language]"),
]
Format = Annotated[str, Option(metavar="NAME", help="The format of the input lists.")]
Seed = Annotated[int, Option(metavar="N", help="The seed of the tuner's restarts.")]


def rescore(
    lists: Annotated[
        str, Argument(metavar="LISTS", help="Candidate lists.", show_default=False)
    ] = "-",
    model: options.Models = None,
    tune: Annotated[
        str | None, Option(metavar="DEV", help="Tune the weights on these lists first.")
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="FILE", help="Use the weights from `rescorer tune`.")
    ] = None,
    output: Annotated[
        str,
        Option("--output", "-o", metavar="OUT", help="Where the ranked lists go, as JSON Lines."),
    ] = "-",
    app: App = "asr",
    metric: Metric = None,
    format: Format = "jsonl",
    seed: Seed = 0,
    tokenizer: options.Tokenizer = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Rank candidate lists, and report the accuracy."""
    from rescorer.api import load_models, make_ranker, read_lists
    from rescorer.evaluation.summary import Summary

    if tune and weights:
        raise RescorerError("Give --tune or --weights, not both.")
    options.check_files([lists, tune, weights, *(model or [])], output)
    ranker = make_ranker(load_models(model, tokenizer), app, metric, weights)
    summary = Summary(ranker)
    with writing(output) as stream:
        if tune:
            ranker.tune(read_lists(tune, format, encoding), seed)
        if output == "-":
            console.results_are_streaming()
        ranked = summary.observe(ranker.rank(read_lists(lists, format, encoding)))
        registry().create("format", "jsonl").write(ranked, stream)
    if tune:
        same = "-" not in (tune, lists) and Path(tune).samefile(lists)
        origin = f"tuned on {'these same lists' if same else tune}"
    elif weights:
        origin = f"from {weights}"
    else:
        origin = "untuned"
    _show(_report(summary.as_dict(), ranker.metric.label, origin, json), output)


def tune(
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where the weights go, as YAML.")
    ],
    dev: Annotated[
        str, Argument(metavar="DEV", help="Candidate lists with references.", show_default=False)
    ] = "-",
    model: options.Models = None,
    app: App = "asr",
    metric: Metric = None,
    format: Format = "jsonl",
    seed: Seed = 0,
    tokenizer: options.Tokenizer = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Fit feature weights to lists with references."""
    from rescorer.api import load_models, make_ranker, read_lists
    from rescorer.evaluation.summary import Summary
    from rescorer.ranking.weights_file import write_weights

    options.check_files([dev, *(model or [])], output)
    ranker = make_ranker(load_models(model, tokenizer), app, metric)
    summary = Summary(ranker)
    with writing(output) as stream:
        lists = list(read_lists(dev, format, encoding))
        write_weights(ranker.tune(lists, seed), stream)
        deque(summary.observe(ranker.rank(lists)), maxlen=0)
    _show(
        _report(summary.as_dict(), ranker.metric.label, "tuned on these same lists", json), output
    )


def rank(
    sentences: Annotated[list[str], Argument(metavar="SENTENCE...", help="The candidates.")],
    model: options.Models = None,
    tokenizer: options.Tokenizer = None,
    json: options.Json = False,
) -> None:
    """Order sentences by their natural log probability."""
    from rescorer.api import load_models

    ranked = rescorer.rank(sentences, load_models(model, tokenizer))
    if json:
        items = [{"text": c.text, "total": c.total, "features": c.features} for c in ranked]
        console.write(console.as_json({"candidates": items}))
    else:
        console.write("".join(f"{c.total:.6f}\t{c.text}\n" for c in ranked))


def _show(report: str, output: str) -> None:
    """The summary has standard output unless the result is there."""
    if output == "-":
        console.tell(report.rstrip("\n"))
    else:
        console.write(report)


def _report(summary: dict[str, Any], metric: str, origin: str, json: bool) -> str:
    if json:
        return console.as_json(summary | {"weights_origin": origin})
    counts = "Lists: {lists:,}   Candidates: {candidates:,}   New winners: {changed:,}"
    if 0 < summary["lists_with_references"] < summary["lists"]:
        counts += "   Lists with references: {lists_with_references:,}"
    parts = [counts.format_map(summary) + "\n"]
    if "metric" in summary:
        keys = {"First pass": "first_pass", "Rescored": "rescored", "Oracle": "oracle"}
        rows = [(label, f"{summary[key]:.2f}") for label, key in keys.items()]
        parts.append(console.as_table([("", metric), *rows], "<>"))
    if summary.get("models"):
        figures = [
            (
                label,
                f"{model['perplexity']:.2f}",
                f"{model['perplexity_without_oov']:.2f}",
                f"{model['oov_rate']:.2%}",
            )
            for label, model in summary["models"].items()
        ]
        heading = ("On the references", "Perplexity", "Without unknown", "Unknown words")
        parts.append(console.as_table([heading, *figures], "<>>>"))
    if "tuning" in summary and "these same" not in origin:
        origin += " (there, from {first_pass:.2f} to {rescored:.2f})".format_map(summary["tuning"])
    weights = [(f"  {name}", f"{weight:.6g}") for name, weight in summary["weights"].items()]
    parts.append(f"Weights, {origin}\n{console.as_table(weights, '<>')}")
    return "\n".join(parts)
