"""Finds the markup of a document."""

from functools import lru_cache

from rescorer.plugins.contracts import Markup
from rescorer.plugins.registry import Registry, registry
from rescorer_plugins.spelling.markup.plain_text import PLAIN_TEXT


def markup_named(name: str) -> Markup | None:
    """Return the markup that has this name, alias or extension, in lower case, if there is one."""
    return _markups(registry()).get(name)


def choose_markup(name: str | None, markdown: bool = False) -> Markup | None:
    """Return the markup that a user asks for, if any, and refuse a name that none has."""
    if not (name := name or "markdown" * markdown):
        return None
    if name.lower() == PLAIN_TEXT.name:
        return PLAIN_TEXT
    return markup_named(name.lower()) or registry().create("markup", name)


@lru_cache(1)
def _markups(plugins: Registry) -> dict[str, Markup]:
    """Index the markups. Another package's comes last, and so overrides a built-in one's claim."""
    found: dict[str, Markup] = {}
    classes = {plugin: entry for entry, plugin in plugins.load_all("markup")}
    made = [(classes[type(each)], each) for each in plugins.create_all("markup")]
    for entry, markup in sorted(made, key=lambda pair: pair[0].provider != "rescorer_plugins"):
        markup.name = entry.name
        found |= dict.fromkeys([entry.name, *markup.aliases, *markup.suffixes], markup)
    return found
