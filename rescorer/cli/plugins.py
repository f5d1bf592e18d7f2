"""The command that lists plugins."""

import inspect

from rescorer.cli import console, options
from rescorer.registry import KINDS, registry


def plugins(json: options.Json = False) -> None:
    """List the installed plugins."""
    found = [
        {
            "kind": kind,
            "name": entry.name,
            "provider": entry.provider,
            "description": (inspect.getdoc(plugin) or "").partition("\n")[0],
        }
        for kind in KINDS
        for entry, plugin in registry().load_all(kind)
    ]
    rows = [("Kind", "Name", "From", "Description"), *(tuple(item.values()) for item in found)]
    console.write(console.as_json({"plugins": found}) if json else console.as_table(rows, "<<<<"))
