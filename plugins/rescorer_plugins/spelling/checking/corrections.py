"""Runs the checker's search for `correct`, which has its own thresholds and output."""

from collections.abc import Callable, Iterable
from functools import partial
from numbers import Real

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError, check_type
from rescorer.io.rewriting import can_replace
from rescorer.ngram.model import NgramModel
from rescorer.plugins.contracts import Language
from rescorer.plugins.languages import find_language, installed_languages
from rescorer.plugins.loading import has_default_model, shared_models
from rescorer.runtime.keys import remembered
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import Finding, Level
from rescorer_plugins.spelling.checking.names import names_of
from rescorer_plugins.spelling.checking.project import Project
from rescorer_plugins.spelling.checking.search import DocumentSearch, model_languages
from rescorer_plugins.spelling.checking.settings import CheckSettings
from rescorer_plugins.spelling.checking.suspects import Suspect
from rescorer_plugins.spelling.checking.verdicts import Verdict
from rescorer_plugins.spelling.checking.vetting import Wishes, confirmed, vetted
from rescorer_plugins.spelling.correction.contracts import Correction, Edit
from rescorer_plugins.spelling.correction.corrector import LEAST_SUGGESTED, Corrector, corrected
from rescorer_plugins.spelling.correction.spec import CorrectorSpec

_LEAST_NOTED = 4  # Fewer words than this are more likely a name or a quotation.


def correct_document(
    document: Document, spec: CorrectorSpec, threshold: float | None
) -> Correction:
    search = search_for(spec, threshold)
    [verdict] = search.verdicts([document], prior=0.0)
    return correction(document, verdict, search, Wishes.of(CheckSettings(), search.main.stems))


def search_for(spec: CorrectorSpec, threshold: float | None) -> DocumentSearch:
    check_type("The threshold", threshold, Real | None, "a number")
    if threshold is not None and not 0 <= threshold <= 1:
        raise RescorerError(f"The threshold is {threshold}. Choose one from 0 to 1.")
    return _search_for(spec, threshold)


@remembered
def _search_for(spec: CorrectorSpec, threshold: float | None) -> DocumentSearch:
    """If the user has named a language or a model, only that language is corrected."""
    models = zip(shared_models(spec.models), model_languages(spec), strict=True)
    searched = (code for model, code in models if isinstance(model, NgramModel))
    main = find_language(spec.language or next(searched, DEFAULT_LANGUAGE))
    others = [] if spec.language or spec.models else _other_languages(main)
    languages = [main, *(each for each in others if each.corrected_unasked)]
    search = DocumentSearch(spec, languages, partial(_threshold, threshold), by_paragraph=False)
    search.corrector(search.main.code)  # An error in the options shows even if there is no text.
    return search


def _threshold(
    chosen: float | None, corrector: Corrector, least_confident: float, kind: str
) -> float:
    if chosen is not None:
        return chosen
    return corrector.kind_thresholds.get(kind, corrector.weights[corrector.threshold_name])


def correction(
    document: Document,
    verdict: Verdict,
    search: DocumentSearch,
    wishes: Wishes,
    project: Project | None = None,
) -> Correction:
    """Make the edits that are confident and safe, and suggest the rest."""
    _note_unasked(document.text, search)
    is_name = _name_test(document, project)
    suspects = [*filter(None, (vetted(each, is_name, wishes) for each in verdict.suspects))]
    findings = [finding for suspect in suspects if (finding := _finding(suspect, document))]
    edit_at = {suspect.start: suspect.edit for suspect in suspects}
    edits, suggestions = list[Edit](), list[Edit]()
    for finding in confirmed(document, wishes.unwaived(document, findings)):
        (edits if finding.level == "confident" else suggestions).append(edit_at[finding.start])
    return corrected(document.text, edits, suggestions, verdict.foreign)


def _name_test(document: Document, project: Project | None) -> Callable[[str], bool]:
    own = names_of(document.text, document.markup)
    return lambda word: word in own or bool(project and project.uses(word).names)


def _finding(suspect: Suspect, document: Document) -> Finding | None:
    edit = suspect.edit
    is_likely = edit.confidence >= min(LEAST_SUGGESTED, suspect.threshold)
    # `check` passes over every term. But in everyday text a real word that is also a term, such as
    # "retried", may be a slip, and `correct` is less cautious.
    is_right = suspect.is_term and suspect.is_non_word
    if is_right or edit.replacement in suspect.rejected or not (is_likely or edit.unknown):
        return None
    is_applied = (
        edit.alternatives
        and edit.confidence >= suspect.threshold
        and suspect.has_room_for(edit.replacement)
        and can_replace(edit.original, edit.replacement, document.path, document.codec)
    )
    place, texts = (edit.start, edit.end, edit.original), (edit.replacement,)
    level: Level = "confident" if is_applied else "doubtful"
    return Finding(*place, texts, level, edit.kind, edit.confidence, "")


def _other_languages(main: Language) -> Iterable[Language]:
    others = (each for each in installed_languages() if each.code != main.code)
    return (each for each in others if has_default_model(each.code))


def _note_unasked(text: str, search: DocumentSearch) -> None:
    for language in () if text.isascii() or search.spec.language else _other_languages(search.main):
        is_unasked = not language.corrected_unasked and language.script != search.main.script
        if is_unasked and language.count_words(text) >= _LEAST_NOTED:
            log.warning(
                "The text in %s is left alone. To correct it, give --lang %s.",
                *(language.name, language.code),
            )
