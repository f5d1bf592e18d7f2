"""Drops the suspects that the settings accept, and decides which of the rest are safe to fix."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from rescorer.io.streams import version_of
from rescorer.io.word_lists import read_dictionary
from rescorer.plugins.contracts.markup import FROZEN
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.other_checkers.borrowed import Borrowed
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
        return unwaived(document.text, [*findings], self.borrowed, document.real_path)


def with_personal_words(settings: CheckSettings) -> CheckSettings:
    path = personal_dictionary()
    return settings.updated(dictionaries=[str(path)] if version_of(path) else [])


def listed_words(settings: CheckSettings) -> list[str]:
    in_files = (word for file in settings.dictionaries for word in read_dictionary(file))
    return [*settings.words, *in_files]


def vetted(
    suspects: list[Suspect], document: Document, is_name: Callable[[str], bool], wishes: Wishes
) -> Iterator[Suspect]:
    """Drop the suspects that the user accepts, and freeze those whose fix could do harm."""
    is_editable = document.is_understood and not document.is_generated
    for suspect in suspects:
        typed = suspect.typed
        forms = [typed, *wishes.stems(typed)] if suspect.is_non_word else [typed]
        if not wishes.accepted.isdisjoint(forms):
            continue
        # Fixing a name in the prose would leave it different from the name in the code.
        may_fix = is_editable and not any(map(is_name, suspect.changed_words()))
        texts = (each.text for each in suspect.edit.alternatives)
        yield replace(
            suspect,
            room=suspect.room if may_fix else FROZEN,
            rejected=[text for text in texts if (typed, normal_form(text)) in wishes.rejected],
        )
