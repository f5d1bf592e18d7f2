"""The command that measures transcripts against references."""

from typing import Annotated

from typer import Argument, Option

from rescorer.cli import console, options, ranking
from rescorer.io.json_text import as_json
from rescorer.io.lines import DEFAULT_ENCODING
from rescorer.io.source import Source
from rescorer.io.streams import uncompressed, writing
from rescorer_plugins.speech.commands.decoding import Words


def measure(
    transcripts: Annotated[
        list[str] | None,
        Argument(metavar="TRANSCRIPT...", help="Text, subtitles, a recogniser's JSON, or lists."),
    ] = None,
    reference: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="What was said, in any such form. May be repeated.  [default: the lists' own]",
        ),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Leave out the references that have no transcript.")
    ] = False,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="wer, cer, bleu or chrf.  [default: wer; for Chinese, cer]"),
    ] = None,
    normalise: ranking.Normalise = None,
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
    from rescorer_plugins.speech.measuring.job import measurer_of, read_rows
    from rescorer_plugins.speech.measuring.tables import as_text

    def source(path: str) -> Source:
        return Source(path, encoding=encoding)

    extension = uncompressed(output).suffix.lower()
    is_page = extension in (".html", ".htm")
    with writing(output) as stream:
        files, references = [*map(source, transcripts or ["-"])], [*map(source, reference or [])]
        phrases = read_phrases(words, encoding)
        measurer = measurer_of(
            read_rows(files, references, source(speakers) if speakers else None, partial),
            metric,
            normalise,
            lang,
            case=ignore_case,
            punctuation=ignore_punctuation,
            fillers=ignore_fillers,
            numbers=spell_numbers,
        )
        names = [file.name for file in files]
        figures = {"references": [file.name for file in references or files[:1]]}
        figures |= measurer.figures(names, phrases, aligned=alignments or (is_page and json))
        if is_page:
            from rescorer_plugins.speech.measuring.page import as_page

            report = as_page(figures, measurer.label, measurer.utterances, whole=alignments)
        elif json or extension == ".json":
            report = as_json(figures)
        else:
            report = as_text(figures, measurer.label)
        stream.write(report.encode(errors="replace"))
    if is_page and json:
        console.write(as_json(figures))
