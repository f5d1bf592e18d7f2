"""Pairs the texts of `measure`, and chooses their language, metric and normaliser."""

from collections.abc import Sequence

from rescorer.errors import RescorerError
from rescorer.io.source import Source
from rescorer.plugins.contracts import Language, Metric
from rescorer.plugins.languages import (
    check_language_code,
    find_language,
    language_by_script,
    language_named,
)
from rescorer.plugins.normaliser import Normaliser, default_normaliser
from rescorer.plugins.registry import registry
from rescorer.plugins.specs import Spec, parse_spec
from rescorer.text.spacing import words_or_characters
from rescorer.transcripts.nist import first_alternatives
from rescorer_plugins.speech.error_rates import default_metric
from rescorer_plugins.speech.measuring.figures import Measurer
from rescorer_plugins.speech.measuring.pairing import PairedTexts, pair_up, with_speakers
from rescorer_plugins.speech.measuring.tables import Figures
from rescorer_plugins.speech.measuring.utterances import Aligner, uses_alternatives


def read_rows(
    transcripts: Sequence[Source],
    references: Sequence[Source],
    speakers: Source | None,
    partial: bool,
) -> list[PairedTexts]:
    rows = with_speakers(pair_up(transcripts, references, partial=partial), speakers)
    if not any(text.strip() for row in rows for text in row.references):
        name = (references or transcripts)[0].name
        raise RescorerError(f"{name}: the references have no words. Check the file.")
    return rows


def figures_of(
    rows: Sequence[PairedTexts],
    names: Sequence[str],
    *,
    phrases: Sequence[str] = (),
    metric: Spec | None = None,
    normalise: str | None = None,
    language: str | None = None,
) -> tuple[Figures, str]:
    """Return the figures of texts in memory, and the metric's label."""
    measurer = measurer_of(rows, metric, normalise, language)
    return measurer.figures(names, phrases, aligned=False), measurer.label


def measurer_of(
    rows: Sequence[PairedTexts],
    metric: Spec | None,
    normalise: str | None,
    code: str | None,
    **ignored: bool,
) -> Measurer:
    """`ignored` holds the keywords of `Normaliser`."""
    language = _language(code, rows)
    name, options = parse_spec(metric or default_metric(language.code))
    ignored["case"] = ignored.get("case") or bool(options.get("lowercase"))
    ignored["punctuation"] = ignored.get("punctuation") or options.get("punctuation") is False
    options |= {"lowercase": True} if ignored["case"] else {}
    chosen: Metric = registry().create("metric", {"name": name, **options})
    chosen.language, chosen.gives_advice = language.code, not normalise
    normaliser, is_chosen = Normaliser(normalise, language, **ignored), False
    if chosen.is_error_rate and not (normalise or any(ignored.values())):
        normaliser = _default_normaliser(rows, language)
        is_chosen = normaliser.label != "none"
    split = str.split if options.get("segmented") else words_or_characters
    return Measurer(rows, chosen, name, Aligner(normaliser, split, name == "cer"), is_chosen)


def _default_normaliser(rows: Sequence[PairedTexts], language: Language) -> Normaliser:
    """Choose as `rescore` does. All the transcripts get the normaliser that any of them needs."""
    is_sclite = uses_alternatives(rows)

    def plain(text: str) -> str:
        return first_alternatives(text).lower() if is_sclite else text

    for n in range(len(rows[0].transcripts)):
        pairs = ((plain(row.transcripts[n]), plain(row.references[0])) for row in rows)
        if (normaliser := default_normaliser(pairs, language)).name != "none":
            return normaliser
    return Normaliser(None, language, case=is_sclite)  # sclite ignores case.


def _language(code: str | None, rows: Sequence[PairedTexts]) -> Language:
    """Return the named language, or otherwise one that is written in the references' script."""
    if code:
        check_language_code(code := language_named(code))
        return find_language(code)
    return language_by_script(" ".join(row.references[0][:1000] for row in rows[:100]))
