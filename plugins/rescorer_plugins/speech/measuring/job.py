"""Reads the files of `measure`, chooses its language and metric, and gives its figures."""

from collections.abc import Sequence
from typing import Any

from rescorer.errors import RescorerError
from rescorer.io.source import Source
from rescorer.plugins.contracts import Language, Metric
from rescorer.plugins.languages import check_language_code, find_language, language_by_script
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, parse_spec
from rescorer_plugins.speech.listed_words import read_phrases
from rescorer_plugins.speech.measuring.figures import Leniency, Measurer
from rescorer_plugins.speech.measuring.pairing import Row, pair_up, with_speakers


def measured(
    transcripts: Sequence[str],
    references: Sequence[str],
    metric: Spec | None,
    leniency: Leniency,
    words: str | None,
    speakers: str | None,
    code: str | None,
    encoding: str,
    aligned: bool,
) -> tuple[dict[str, Any], str]:
    """Return the figures, and the metric's label."""
    found, wanted = (
        [Source(p, encoding=encoding) for p in paths] for paths in (transcripts, references)
    )
    rows = with_speakers(
        pair_up(found, wanted), Source(speakers, encoding=encoding) if speakers else None
    )
    if not any(text.strip() for row in rows for text in row.references):
        raise RescorerError(f"{wanted[0].name}: the references have no words. Check the file.")
    language = _language(code, rows)
    if leniency.fillers and not language.fillers:
        raise RescorerError(
            f"No fillers are known for {language.code}. Leave out --ignore-fillers."
        )
    name, options = parse_spec(
        metric or registry().create("application", "asr").metric(language.code)
    )
    options |= {"lowercase": True} if leniency.case else {}
    chosen: Metric = registry().create("metric", {"name": name, **options})
    chosen.language = language.code

    def plain(texts: Sequence[str]) -> list[str]:
        return [leniency.apply(text, language) for text in texts]

    rows = [
        row._replace(references=plain(row.references), transcripts=plain(row.transcripts))
        for row in rows
    ]
    phrases = plain(read_phrases(words, encoding))
    names = [source.name for source in found]
    return Measurer(rows, chosen, name).figures(names, phrases, aligned), chosen.label


def _language(code: str | None, rows: Sequence[Row]) -> Language:
    """Return the named language, or else the first one whose script most of the references have."""
    if code:
        check_language_code(code)
        return find_language(code)
    return language_by_script(" ".join(row.references[0][:1000] for row in rows[:100]))
