"""The command that improves finished transcripts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rescorer.cli import options, ranking
from rescorer.defaults import REGULARISATION
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer_plugins.speech.commands.decoding import SavedWeights, SaveWeights, Words


def revise(
    transcripts: Annotated[
        list[str] | None,
        Argument(
            metavar="TRANSCRIPT...",
            help="Text, subtitles or JSON, from each recogniser. The first is the one to improve.",
        ),
    ] = None,
    words: Words = None,
    model: options.Models = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="Where the result goes.")
    ] = "-",
    output_format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="jsonl, text, kaldi, trn, ctm, srt or vtt.  [default: by OUT, or as the first]",
        ),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="List each change with its confidence.")
    ] = False,
    reference: ranking.References = None,
    weights: SavedWeights = None,
    tune: Annotated[
        list[str] | None,
        Option(metavar="DEV", help="Tune the weights first. Give it once for each recogniser."),
    ] = None,
    tune_reference: Annotated[
        list[str] | None, Option(metavar="FILE", help="As --reference, for DEV.")
    ] = None,
    folds: ranking.Folds = None,
    save_weights: SaveWeights = None,
    regularisation: ranking.Regularisation = REGULARISATION,
    normalise: ranking.Normalise = None,
    lang: Annotated[
        str | None, Option(metavar="CODE", help="The texts' language.  [default: by their script]")
    ] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[
        bool, Option("--json", help="Print the summary and the changes as JSON.")
    ] = False,
) -> None:
    """Improve a transcript by a vote with others, and put in misheard names."""
    from rescorer.ranking.rescoring import checked_writer
    from rescorer_plugins.speech.revising import api

    def paths(names: list[str] | None) -> list[Path] | None:
        return [*map(Path, names)] if names else None

    if output_format:
        checked_writer(output_format, None, None)
    if tune == transcripts and tune:
        tune_reference = tune_reference or reference
    revision = api.revise(
        paths(transcripts or ["-"]),
        words,
        model,
        references=paths(reference),
        weights=weights,
        tune=paths(tune),
        tune_references=paths(tune_reference),
        folds=folds,
        regularisation=regularisation,
        normalise=normalise,
        language=lang,
        encoding=encoding,
    )
    revision.save(output, output_format)
    if save_weights:
        revision.save_weights(save_weights)
    ranking.show(as_json(revision.summary()) if json else revision.report(explain), output)
