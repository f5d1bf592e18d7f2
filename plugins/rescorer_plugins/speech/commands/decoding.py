"""The command that decodes CTC output and lattices."""

from contextlib import ExitStack
from typing import Annotated

from typer import Argument, Option

from rescorer.cli import options, ranking
from rescorer.defaults import REGULARISATION
from rescorer.errors import check_count
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.streams import uncompressed, writing
from rescorer.ranking.summary_text import summary_text
from rescorer.runtime.notes import log
from rescorer.runtime.progress import hide_progress_beside
from rescorer_plugins.speech.defaults import CANDIDATES, FORMAT_BY_EXTENSION

Words = Annotated[str | None, Option(metavar="FILE", help="Names and phrases, one a line.")]
SavedWeights = Annotated[
    str | None, Option(metavar="FILE", help="Use the weights from --save-weights.")
]
SaveWeights = Annotated[
    str | None, Option(metavar="FILE", help="Write the weights that were used, as YAML.")
]


def decode(
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="INPUT...", help="CTC output or lattices: files or folders."),
    ] = None,
    labels: Annotated[
        str | None,
        Option(
            metavar="FILE",
            help="The network's vocab.json, token list or name on Hugging Face; or Kaldi's "
            "words.txt.  [default: the one beside the input]",
        ),
    ] = None,
    model: options.Models = None,
    words: Words = None,
    beam: Annotated[
        int | None, Option(metavar="N", help="The beam's width.  [default: 200; for lattices, 32]")
    ] = None,
    top: Annotated[
        int, Option("--top", "-k", metavar="N", help="The candidates to give for each utterance.")
    ] = CANDIDATES,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="Where the transcripts go.")
    ] = "-",
    output_format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="jsonl, text, kaldi, trn, ctm, srt or vtt.  [default: by OUT, or jsonl]",
        ),
    ] = None,
    consensus: Annotated[
        bool, Option("--consensus", help="Give a lattice's consensus, and not its best path.")
    ] = False,
    reference: ranking.References = None,
    weights: SavedWeights = None,
    tune: Annotated[
        list[str] | None, Option(metavar="DEV", help="Tune the weights on this input first.")
    ] = None,
    tune_reference: Annotated[
        list[str] | None, Option(metavar="FILE", help="As --reference, for DEV.")
    ] = None,
    folds: ranking.Folds = None,
    save_weights: SaveWeights = None,
    regularisation: ranking.Regularisation = REGULARISATION,
    seed: ranking.Seed = 0,
    blank: Annotated[
        str | None, Option(metavar="LABEL", help="The blank, or its column.  [default: found]")
    ] = None,
    word_mark: Annotated[
        str | None, Option(metavar="MARK", help="What stands for a space.  [default: found]")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="NAME", help="logits or probabilities.  [default: found]")
    ] = None,
    frame_seconds: Annotated[
        float | None, Option(metavar="X", help="A frame's time.  [default: the network's]")
    ] = None,
    acoustic_scale: Annotated[
        float | None,
        Option(
            metavar="X", help="A lattice's acoustic weight.  [default: its own; for Kaldi, 0.1]"
        ),
    ] = None,
    metric: ranking.Metric = None,
    normalise: ranking.Normalise = None,
    ignore_case: ranking.IgnoreCase = False,
    ignore_punctuation: ranking.IgnorePunctuation = False,
    lang: ranking.Language = None,
    tokenizer: options.Tokenizer = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Decode CTC output or lattices with a language model in the search."""
    from rescorer.ranking.rescoring import checked_writer
    from rescorer_plugins.speech.api import MAX_CANDIDATES, Decoder
    from rescorer_plugins.speech.decoder import summed
    from rescorer_plugins.speech.inputs import with_example, with_references
    from rescorer_plugins.speech.job import Transcriber, check_tuning, cross_validated

    inputs, reference = inputs or ["-"], reference or []
    check_count("-k", top, MAX_CANDIDATES)
    if tune == inputs:
        tune_reference = tune_reference or reference
    check_tuning(tune, tune_reference, weights, folds, reference)
    extension = uncompressed(output).suffix.lower()
    writer = checked_writer(
        output_format or FORMAT_BY_EXTENSION.get(extension, "jsonl"), None, None
    )
    # The outputs are opened first, so that a wrong path is found before the work.
    with writing(output) as stream, ExitStack() as stack:
        weights_stream = save_weights and stack.enter_context(writing(save_weights))
        decoder = Decoder(
            labels,
            model,
            weights=weights,
            words=words,
            beam=beam,
            blank=blank,
            word_mark=word_mark,
            scale=scale,
            frame_seconds=frame_seconds,
            acoustic_scale=acoustic_scale,
            metric=metric,
            normalise=normalise,
            ignore_case=ignore_case,
            ignore_punctuation=ignore_punctuation,
            language=lang,
            tokenizer=tokenizer,
            encoding=encoding,
        )
        utterances = decoder.read(inputs)
        if reference:
            utterances = with_references(utterances, reference, encoding)
        utterances, example = with_example(utterances)
        assert example  # Files without an utterance are refused as they are read.
        engine, origin, tuned_on = decoder.prepared(example), "untuned", set()
        if folds is not None:
            every = [*utterances]
            decoded = cross_validated(engine, every, folds, top, seed, regularisation)
        else:
            if tune and tune_reference:
                development = [*with_references(decoder.read(tune), tune_reference, encoding)]
                decoder.fit(development, seed, regularisation)
                origin = f"tuned on {', '.join(tune)}"
                tuned_on = {(each.id, each.references) for each in development}
            elif weights:
                origin = f"from {weights}"
            elif engine.ranker.models and not summed(decoder.weights)["lm"]:
                log.warning(
                    "The lattices' own scores decide. To rescore them, give a model with -m."
                )
            decoded = engine.decode(utterances, decoder.settings, top, first_pass=True)
        hide_progress_beside(stream)
        transcriber = Transcriber(engine, top, consensus, tuned_on)
        writer.write(transcriber.lists(decoded), stream)
        if folds is not None:
            decoder.fit(every, seed, regularisation)
        if weights_stream:
            decoder.write(weights_stream)
    summary = transcriber.summary(decoder.weights, origin, folds)
    ranking.show(
        as_json(summary) if json else summary_text(summary, engine.ranker.metric.label), output
    )
