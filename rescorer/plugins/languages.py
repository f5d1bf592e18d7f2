"""Finds the plugin for a language's code."""

import re
from collections.abc import Sequence, Set

from rescorer.defaults import DEFAULT_LANGUAGE
from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Language
from rescorer.plugins.registry import Entry, registry
from rescorer.text.joined_lines import JoinedLines
from rescorer.text.numbers import can_spell_numbers
from rescorer.text.scripts import count_letters, is_script

_DIGIT = re.compile("[0-9]")


def check_language_code(code: str) -> None:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", code):
        raise RescorerError(f"{code!r} is not a language code. Give one such as de or pt-BR.")


def primary_language(code: str) -> str:
    """Drop a code's region or script, so that `pt-BR` gives `pt`."""
    return re.split("[-_]", code.lower())[0]


def find_language(code: str) -> Language:
    """Return the plugin for a code such as `pt-BR`. Without one, return a plain `Language`."""
    code = primary_language(code)
    has_plugin = code in registry().entries("language")
    language = registry().create("language", code) if has_plugin else Language()
    language.code = code
    return language


def installed_languages() -> list[Language]:
    """Return the language of every plugin, by code. A faulty one gets a note, and is left out."""
    languages = []
    for entry in registry().entries("language").values():
        try:
            languages.append(checked_language(entry))
        except RescorerError as error:
            registry().report(error)
    return languages


def checked_language(entry: Entry) -> Language:
    """Make a plugin's language, and refuse one that would break the checking of other languages."""
    if entry.name != (code := primary_language(entry.name)):
        raise RescorerError(f"{entry} must be named by its plain code. Rename it to {code!r}.")
    language = find_language(code)
    if not isinstance(language.common_words, Set):
        raise RescorerError(f"{entry} must have a set as its common_words.")
    if not is_script(language.script):
        raise RescorerError(f"{entry} must name a script of Unicode, such as Latin or Cyrillic.")
    return language


def language_named(name: str) -> str:
    """Return the code of the language that has this name or alias, or the name if none has."""
    for language in installed_languages():
        if name.lower() in (language.name.lower(), *language.aliases):
            return language.code
    return name


def language_by_script(text: str) -> Language:
    """Return the language whose script has most of a text's letters. The default wins a tie."""
    languages = [find_language(DEFAULT_LANGUAGE), *installed_languages()]
    return max(languages, key=lambda language: count_letters(text, language.script))


def spoken_forms(texts: Sequence[str], code: str) -> Sequence[str]:
    """Write the numbers of some texts as words, if the rules of their language are known."""
    if not (JoinedLines.of(texts).has_digits() and can_spell_numbers(primary_language(code))):
        return texts
    spell = find_language(code).spell_numbers
    return [spell(text) if _DIGIT.search(text) else text for text in texts]
