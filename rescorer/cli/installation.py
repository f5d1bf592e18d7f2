"""Commands that list what is installed, and prepare it for use."""

import rescorer
from rescorer.cli import console, options
from rescorer.io.json_text import as_json
from rescorer.plugins.registry import KINDS, registry
from rescorer.plugins.specs import default_options, format_spec
from rescorer.text.columns import as_table

_CHOSEN_BY_USERS = [*(kind for kind in KINDS if KINDS[kind] and kind != "task"), "command"]


def plugins(json: options.Json = False) -> None:
    """List the installed plugins and their options."""
    found, sections = [], []
    for kind in _CHOSEN_BY_USERS:
        rows = []
        for entry, plugin in registry().load_all(kind):
            description = (plugin.__doc__ or "").strip().partition("\n")[0]
            defaults = {} if kind == "command" else default_options(plugin)
            shown = {key: "" if value in (None, ...) else value for key, value in defaults.items()}
            about = {
                "kind": kind,
                "name": entry.name,
                "provider": entry.provider,
            }
            found.append({**about, "description": description, "options": shown})
            provider = "" if entry.is_built_in else f" [from {entry.provider}]"
            rows.append((f"  {entry.name}", description + provider))
            if shown:
                rows.append(("", format_spec(entry.name, shown)))
        if rows:
            sections.append(f"{kind.capitalize()}s\n{as_table(rows, '<<')}")
    console.write(as_json({"plugins": found}) if json else "\n".join(sections))


def prepare() -> None:
    """Build the default models and compile the engine now, as for an image or for CI."""
    from rescorer.io.cache import cache_folder

    rescorer.prepare()
    console.tell(f"Ready. The models are in {cache_folder()}.")
