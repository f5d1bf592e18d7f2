"""Commands that rank candidates."""

from collections import deque
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import rescorer
from rescorer.cli import console, correcting, options
from rescorer.cli.summary import summary_text
from rescorer.defaults import FALSE_ALARMS, REGULARISATION
from rescorer.errors import RescorerError
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import writing
from rescorer.plugins.registry import registry

if TYPE_CHECKING:
    from rescorer.ranking.summary import Summary

App = Annotated[
    str | None,
    Option(metavar="NAME", help="asr or translation: it picks the features.  [default: by format]"),
]
Consensus = Annotated[
    bool | None,
    Option(
        "--consensus/--no-consensus",
        help="Use agreement with the other candidates.  [default: for translation]",
        show_default=False,
    ),
]
Metric = Annotated[
    str | None,
    Option(metavar="NAME", help="wer, cer, bleu or chrf.  [default: by application and language]"),
]
IgnoreCase = Annotated[bool, Option("--ignore-case", help="Measure in lower case.")]
IgnorePunctuation = Annotated[
    bool, Option("--ignore-punctuation", help="Measure WER or CER without punctuation.")
]
Language = Annotated[
    str | None, Option(metavar="CODE", help="The texts' language.  [default: the first model's]")
]
References = Annotated[
    list[str] | None,
    Option(
        metavar="FILE", help="References: Kaldi text, trn, or a line for each. May be repeated."
    ),
]
Source = Annotated[str | None, Option(metavar="FILE", help="What was translated, in such a file.")]
Format = Annotated[
    str | None, Option(metavar="NAME", help="The format of the lists.  [default: recognised]")
]
KeepMarks = Annotated[
    bool, Option("--keep-marks", help="Leave subword marks and escapes in, for a model of them.")
]
Folds = Annotated[
    int | None, Option(metavar="K", help="Cross-validate: tune for each of K parts on the others.")
]
Regularisation = Annotated[
    float,
    Option(metavar="X", help="How hard tuning keeps to its start. 0 is not at all."),
]
Seed = Annotated[int, Option(metavar="N", help="The seed of the tuner's restarts.")]


def rescore(
    lists: Annotated[
        list[str] | None,
        Argument(
            metavar="LISTS...", help="Candidate lists: files or a folder.", show_default=False
        ),
    ] = None,
    model: options.Models = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="Where the ranked lists go.")
    ] = "-",
    output_format: Annotated[
        str, Option(metavar="NAME", help="jsonl, text, kaldi, trn or moses.")
    ] = "jsonl",
    weights: Annotated[
        str | None, Option(metavar="FILE", help="Use the weights from `rescorer tune`.")
    ] = None,
    tune: Annotated[
        list[str] | None, Option(metavar="DEV", help="Tune the weights on these lists first.")
    ] = None,
    tune_reference: Annotated[
        list[str] | None, Option(metavar="FILE", help="As --reference, for DEV.")
    ] = None,
    tune_source: Annotated[str | None, Option(metavar="FILE", help="As --source, for DEV.")] = None,
    reference: References = None,
    source: Source = None,
    app: App = None,
    consensus: Consensus = None,
    metric: Metric = None,
    ignore_case: IgnoreCase = False,
    ignore_punctuation: IgnorePunctuation = False,
    lang: Language = None,
    folds: Folds = None,
    regularisation: Regularisation = REGULARISATION,
    seed: Seed = 0,
    format: Format = None,
    keep_marks: KeepMarks = False,
    tokenizer: options.Tokenizer = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
    cluster: options.Cluster = None,
) -> None:
    """Rank candidate lists, and report the accuracy."""
    from rescorer.api import load_models
    from rescorer.plugins.loading import default_model
    from rescorer.ranking.batch_job import rescore_into
    from rescorer.ranking.inputs.lists import read_lists
    from rescorer.ranking.overlap import Overlap
    from rescorer.ranking.ranker import Ranker
    from rescorer.ranking.summary import Summary
    from rescorer.ranking.weights_file import WeightsFile, read_weights
    from rescorer.runtime.cluster import connected

    lists, reference = lists or ["-"], reference or []
    if sum(option is not None for option in (tune, weights, folds)) > 1:
        raise RescorerError("Give only one of --tune, --weights and --folds.")
    if folds and cluster:
        raise RescorerError("--folds needs all the lists in one place. Leave out --cluster.")
    if (tune_reference or tune_source) and not tune:
        raise RescorerError("--tune-reference and --tune-source are for DEV. Give --tune DEV.")
    if tune == lists:
        tune_reference, tune_source = tune_reference or reference, tune_source or source
    tuning_files = [*(tune or []), *(tune_reference or []), tune_source, weights]
    options.check_files([*lists, *reference, source, *tuning_files, *(model or [])], output)
    writer = registry().create("format", output_format)
    writer.write([], BytesIO())  # A format that is only read says so before the work.
    read = partial(read_lists, format=format, encoding=encoding, keep_marks=keep_marks)
    items = read(lists, references=reference, source=source)
    saved = read_weights(weights) if weights else WeightsFile()
    ranker = Ranker(
        registry().create("application", app or saved.app or items.application),
        load_models(model, tokenizer, lang),
        saved.weights,
        metric=metric,
        metric_options=_metric_options(ignore_case, ignore_punctuation),
        language=lang,
        consensus=consensus,
    )
    summary = Summary(ranker, overlap := Overlap(saved.tuned_on))
    with writing(output) as stream, connected(cluster) as workers:
        if workers:
            names = model or [default_model(lang)]
            for scorer, name in zip(ranker.models.values(), names, strict=True):
                workers.reload(scorer, partial(rescorer.load, name, tokenizer=tokenizer))
        if tune:
            dev = read(tune, references=tune_reference or [], source=tune_source)
            ranker.tune(overlap.tuning(dev.lists()), seed, regularisation)
        if output == "-":
            console.results_are_streaming()
        if folds is None:
            rescore_into(stream, items, writer, summary, workers)
        else:
            ranked = ranker.cross_validate(items.lists(), folds, seed, regularisation)
            writer.write(summary.observe(ranked), stream)
    origin = f"tuned on {', '.join(tune)}" if tune else f"from {weights}" if weights else "untuned"
    _show(summary, origin, folds, json, output)


def tune(
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Where the weights go, as YAML.")
    ],
    dev: Annotated[
        list[str] | None,
        Argument(metavar="DEV...", help="Candidate lists with references.", show_default=False),
    ] = None,
    model: options.Models = None,
    reference: References = None,
    source: Source = None,
    app: App = None,
    consensus: Consensus = None,
    metric: Metric = None,
    ignore_case: IgnoreCase = False,
    ignore_punctuation: IgnorePunctuation = False,
    lang: Language = None,
    folds: Folds = None,
    regularisation: Regularisation = REGULARISATION,
    false_alarms: Annotated[
        float,
        Option(metavar="PERCENT", min=0, help="The correct sentences that a corrector may change."),
    ] = FALSE_ALARMS,
    seed: Seed = 0,
    format: Format = None,
    keep_marks: KeepMarks = False,
    tokenizer: options.Tokenizer = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Fit weights to lists with references, or a corrector to pairs.

    With --app spelling or homophones, DEV has lines of what was typed, a tab, and what was meant.
    """
    from rescorer.api import load_models
    from rescorer.correction.contracts import CorrectionApplication
    from rescorer.ranking.inputs.lists import read_lists
    from rescorer.ranking.overlap import Overlap
    from rescorer.ranking.ranker import Ranker
    from rescorer.ranking.summary import Summary
    from rescorer.ranking.weights_file import WeightsFile, write_weights

    dev, reference = dev or ["-"], reference or []
    options.check_files([*dev, *reference, source, *(model or [])], output)
    if app and isinstance(registry().create("application", app), CorrectionApplication):
        correcting.tune(
            dev, output, model or [], app, lang, regularisation, false_alarms, encoding, json
        )
        return
    items = read_lists(dev, format, reference, source, encoding, keep_marks)
    ranker = Ranker(
        registry().create("application", app or items.application),
        load_models(model, tokenizer, lang),
        metric=metric,
        metric_options=_metric_options(ignore_case, ignore_punctuation),
        language=lang,
        consensus=consensus,
    )
    overlap = Overlap()
    summary = Summary(ranker, None if folds else overlap)
    with writing(output) as stream:
        lists = list(overlap.tuning(items.lists()))
        if folds is None:
            ranker.tune(lists, seed, regularisation)
            ranked = ranker.rank(lists)
        else:
            ranked = ranker.cross_validate(lists, folds, seed, regularisation)
        deque(summary.observe(ranked), maxlen=0)
        write_weights(
            WeightsFile(ranker.weights, app or items.application, overlap.tuned_on), stream
        )
    _show(summary, "tuned", folds, json, output)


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
        console.write(as_json({"candidates": items}))
    else:
        console.write("".join(f"{c.total:.6f}\t{c.text}\n" for c in ranked))


def _metric_options(ignore_case: bool, ignore_punctuation: bool) -> dict[str, bool]:
    return ({"lowercase": True} if ignore_case else {}) | (
        {"punctuation": False} if ignore_punctuation else {}
    )


def _show(summary: "Summary", origin: str, folds: int | None, json: bool, output: str) -> None:
    """The summary has standard output unless the result is there."""
    facts = summary.as_dict() | ({"folds": folds} if folds else {})
    if folds:
        origin = "tuned on all the lists"
    elif facts["lists_tuned_on"] == facts["lists"]:
        origin = "tuned on these same lists"
    facts["weights_origin"] = origin
    report = as_json(facts) if json else summary_text(facts, summary.ranker.metric.label)
    if output == "-":
        console.tell(report.rstrip("\n"))
    else:
        console.write(report)
