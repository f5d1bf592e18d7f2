"""Finds the plugin for a language's code."""

import re

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Language
from rescorer.plugins.registry import registry


def check_language_code(code: str) -> None:
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", code):
        raise RescorerError(f"{code!r} is not a language code. Give one such as de or pt-BR.")


def primary_language(code: str) -> str:
    """Drop a code's region or script, so that `pt-BR` gives `pt`."""
    return re.split("[-_]", code.lower())[0]


def find_language(code: str) -> Language:
    """Return the plugin for a code such as `pt-BR`, or else a plain `Language` with that code."""
    code = primary_language(code)
    language = registry().create("language", code) if has_plugin(code) else Language()
    language.code = code
    return language


def has_plugin(code: str) -> bool:
    return primary_language(code) in registry().entries("language")


def installed_languages() -> list[Language]:
    """Return every language whose plugin works, in the order of their codes."""
    return [find_language(entry.name) for entry, _ in registry().load_all("language")]


def language_named(name: str) -> str:
    """Return the code of the language that has this name or alias, or else the name itself."""
    for language in installed_languages():
        if name.lower() in (language.name.lower(), *language.aliases):
            return language.code
    return name
