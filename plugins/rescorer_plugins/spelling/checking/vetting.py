"""Drops the suspects that the settings accept, and decides which of the rest are safe to fix."""

from collections.abc import Callable, Iterable, Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.io.streams import version_of
from rescorer.io.word_lists import read_dictionary
from rescorer.plugins.contracts.markup import FROZEN
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import Finding, unfixable
from rescorer_plugins.spelling.checking.other_checkers.borrowed import Borrowed
from rescorer_plugins.spelling.checking.passing_over import is_generated
from rescorer_plugins.spelling.checking.settings import (
    CheckSettings,
    personal_dictionary,
    rejected_edit,
)
from rescorer_plugins.spelling.checking.suspects import Suspect
from rescorer_plugins.spelling.checking.waivers import unwaived
from rescorer_plugins.spelling.correction.domains import normal_form

Stems = Callable[[str], Iterable[str]]


class Wishes(NamedTuple):
    """What the settings rule out. All words here are in lower case."""

    accepted: Set[str]
    """The words of other checkers' lists."""
    rejected: Set[tuple[str, str]]
    stems: Stems
    borrowed: Sequence[Borrowed]

    @classmethod
    def of(cls, settings: CheckSettings, stems: Stems) -> "Wishes":
        accepted = {normal_form(word) for each in settings.borrowed for word in each.all_words()}
        return cls(accepted, {*map(rejected_edit, settings.reject)}, stems, settings.borrowed)

    def unwaived(self, document: Document, findings: Iterable[Finding]) -> list[Finding]:
        """Drop the findings that are waived. A fix to a generated file would only be undone."""
        kept = unwaived(document.text, [*findings], self.borrowed, document.real_path)
        return [*map(unfixable, kept)] if kept and is_generated(document.text) else kept


def with_personal_words(settings: CheckSettings) -> CheckSettings:
    path = personal_dictionary()
    return settings.updated(dictionaries=[str(path)] if version_of(path) else [])


def listed_words(settings: CheckSettings) -> list[str]:
    in_files = (word for file in settings.dictionaries for word in read_dictionary(file))
    return [*settings.words, *in_files]


def vetted(suspect: Suspect, is_name: Callable[[str], bool], wishes: Wishes) -> Suspect | None:
    """Drop a suspect that the user accepts, and freeze one whose fix could do harm."""
    typed = suspect.typed
    forms = [typed, *wishes.stems(typed)] if suspect.is_non_word else [typed]
    if not wishes.accepted.isdisjoint(forms):
        return None
    texts = (each.text for each in suspect.edit.alternatives)
    return replace(
        suspect,
        # Fixing a name in the prose would leave it different from the name in the code.
        room=FROZEN if any(map(is_name, suspect.changed_words())) else suspect.room,
        rejected=[text for text in texts if (typed, normal_form(text)) in wishes.rejected],
    )


def confirmed(document: Document, findings: list[Finding]) -> list[Finding]:
    """Before a fix, have the markup confirm that each confident finding is in prose."""
    starts = [finding.start for finding in findings if finding.level == "confident"]
    if not (starts and document.markup):
        return findings
    mark = int(document.text.startswith("\ufeff"))
    answers = document.markup.confirmed(document.text[mark:], [start - mark for start in starts])
    doubted = {start for start, is_prose in zip(starts, answers, strict=True) if not is_prose}
    return [unfixable(each) if each.start in doubted else each for each in findings]
