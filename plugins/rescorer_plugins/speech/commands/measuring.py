"""The command that measures transcripts against references."""

from typing import Annotated

from typer import Argument, Option

from rescorer.cli import console, options, ranking
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.source import Source
from rescorer.io.streams import uncompressed, writing
from rescorer_plugins.speech.commands.decoding import Words
from rescorer_plugins.speech.measuring.tables import Figures, as_text, tables, with_errors


def measure(
    reference: Annotated[
        list[str],
        Option(metavar="FILE", help="Kaldi text, trn, STM, CTM or plain lines. May be repeated."),
    ],
    transcripts: Annotated[
        list[str] | None,
        Argument(metavar="TRANSCRIPT...", help="Files like the references, or ranked lists."),
    ] = None,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="wer, cer, bleu or chrf.  [default: wer; for Chinese, cer]"),
    ] = None,
    ignore_case: ranking.IgnoreCase = False,
    ignore_punctuation: ranking.IgnorePunctuation = False,
    ignore_fillers: Annotated[
        bool, Option("--ignore-fillers", help="Leave out words such as uh and um.")
    ] = False,
    spell_numbers: Annotated[
        bool, Option("--spell-numbers", help="Write numbers as words: 21 as twenty one.")
    ] = False,
    words: Words = None,
    speakers: Annotated[
        str | None,
        Option(metavar="FILE", help="Each id and its speaker.  [default: the start of the id]"),
    ] = None,
    alignments: Annotated[
        bool, Option("--alignments", help="Show each utterance beside its reference.")
    ] = False,
    lang: Annotated[str | None, Option(metavar="CODE", help="The texts' language.")] = None,
    output: Annotated[
        str, Option("--output", "-o", metavar="OUT", help="Where the report goes: .html is a page.")
    ] = "-",
    encoding: options.Encoding = DEFAULT_ENCODING,
    json: options.Json = False,
) -> None:
    """Measure transcripts against references: WER, CER, BLEU or chrF."""
    from rescorer_plugins.speech.listed_words import read_phrases
    from rescorer_plugins.speech.measuring.figures import Normalisation
    from rescorer_plugins.speech.measuring.job import measured

    def source(path: str) -> Source:
        return Source(path, encoding=encoding)

    extension = uncompressed(output).suffix.lower()
    is_page = extension in (".html", ".htm")
    normalisation = Normalisation(ignore_case, ignore_punctuation, ignore_fillers, spell_numbers)
    with writing(output) as stream:
        figures, label = measured(
            [*map(source, transcripts or ["-"])],
            [*map(source, reference)],
            source(speakers) if speakers else None,
            read_phrases(words, encoding),
            metric,
            normalisation,
            lang,
            aligned=alignments or is_page,
        )
        if is_page:
            report = _as_page(figures, label)
        else:
            report = as_json(figures) if json or extension == ".json" else as_text(figures, label)
        stream.write(report.encode(errors="replace"))
    if is_page and json:
        console.write(as_json(figures))


def _as_page(figures: Figures, label: str) -> str:
    from rescorer.io.pages import render

    shown = {"figures": figures, "label": label, "tables": tables(figures, label)}
    return render("rescorer_plugins.speech", "measure.html", with_errors=with_errors, **shown)
