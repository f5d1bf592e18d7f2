"""Pairs the texts of `measure`, chooses its language and metric, and gives its figures."""

from collections.abc import Sequence
from typing import Any

from rescorer.errors import RescorerError
from rescorer.io.source import Source
from rescorer.plugins.contracts import Language, Metric
from rescorer.plugins.languages import check_language_code, find_language, language_by_script
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, parse_spec
from rescorer_plugins.speech.application import SpeechRecognition
from rescorer_plugins.speech.measuring.figures import Measurer, Normalisation
from rescorer_plugins.speech.measuring.pairing import PairedTexts, pair_up, with_speakers


def measured(
    transcripts: Sequence[Source],
    references: Sequence[Source],
    speakers: Source | None,
    phrases: Sequence[str],
    metric: Spec | None,
    normalisation: Normalisation,
    code: str | None,
    aligned: bool,
) -> tuple[dict[str, Any], str]:
    """Return the figures, and the metric's label."""
    rows = with_speakers(pair_up(transcripts, references), speakers)
    if not any(text.strip() for row in rows for text in row.references):
        raise RescorerError(f"{references[0].name}: the references have no words. Check the file.")
    names = [source.name for source in transcripts]
    return _figures(rows, names, phrases, metric, normalisation, code, aligned)


def figures_of(
    rows: Sequence[PairedTexts],
    names: Sequence[str],
    *,
    phrases: Sequence[str] = (),
    metric: Spec | None = None,
    normalise: str | None = None,
    language: str | None = None,
) -> tuple[dict[str, Any], str]:
    """Return the figures of texts in memory, and the metric's label."""
    if normalise:
        raise RescorerError(f"No normaliser is named {normalise}. Leave out --normalise.")
    return _figures(rows, names, phrases, metric, Normalisation(), language, aligned=False)


def _figures(
    rows: Sequence[PairedTexts],
    names: Sequence[str],
    phrases: Sequence[str],
    metric: Spec | None,
    normalisation: Normalisation,
    code: str | None,
    aligned: bool,
) -> tuple[dict[str, Any], str]:
    language = _language(code, rows)
    if normalisation.fillers and not language.fillers:
        raise RescorerError(
            f"No fillers are known for {language.code}. Leave out --ignore-fillers."
        )
    name, options = parse_spec(metric or SpeechRecognition().metric(language.code))
    options |= {"lowercase": True} if normalisation.case else {}
    chosen: Metric = registry().create("metric", {"name": name, **options})
    chosen.language = language.code

    def plain(texts: Sequence[str]) -> list[str]:
        return [normalisation.apply(text, language) for text in texts]

    rows = [
        row._replace(references=plain(row.references), transcripts=plain(row.transcripts))
        for row in rows
    ]
    return Measurer(rows, chosen, name).figures(names, plain(phrases), aligned), chosen.label


def _language(code: str | None, rows: Sequence[PairedTexts]) -> Language:
    """Return the named language, or otherwise one that is written in the references' script."""
    if code:
        check_language_code(code)
        return find_language(code)
    return language_by_script(" ".join(row.references[0][:1000] for row in rows[:100]))
