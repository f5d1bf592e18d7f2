"""Finds the markup of a document."""

from functools import lru_cache

from rescorer.plugins.contracts import Markup
from rescorer.plugins.registry import Registry, registry


def markup_named(name: str) -> Markup | None:
    """Return the markup that has this name, alias or extension, in lower case, if there is one."""
    return _markups(registry()).get(name)


@lru_cache(1)
def _markups(plugins: Registry) -> dict[str, Markup]:
    """Index the markups. Another package's comes last, and so overrides a built-in one's claim."""
    found: dict[str, Markup] = {}
    classes = {plugin: entry for entry, plugin in plugins.load_all("markup")}
    made = [(classes[type(each)], each) for each in plugins.create_all("markup")]
    for entry, markup in sorted(made, key=lambda pair: not pair[0].is_built_in):
        markup.name = entry.name
        found |= dict.fromkeys([entry.name, *markup.aliases, *markup.suffixes], markup)
    return found
