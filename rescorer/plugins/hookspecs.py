"""The hooks: one for each kind of plugin.

Each returns a mapping from names to plugins. A plugin is given as itself, or as the string
"module:attribute", which is imported only when the plugin is chosen.
"""

from collections.abc import Mapping

import pluggy

hookspec = pluggy.HookspecMarker("rescorer")
hookimpl = pluggy.HookimplMarker("rescorer")

Plugins = Mapping[str, object] | None


@hookspec
def rescorer_tokenizers() -> Plugins:
    """Return subclasses of `Tokenizer`, by name."""


@hookspec
def rescorer_smoothings() -> Plugins:
    """Return subclasses of `Smoothing`, by name."""


@hookspec
def rescorer_trainers() -> Plugins:
    """Return subclasses of `Trainer`, by the name that `train --architecture` takes."""


@hookspec
def rescorer_models() -> Plugins:
    """Return subclasses of `ModelSource`, by name."""


@hookspec
def rescorer_features() -> Plugins:
    """Return subclasses of `Feature`, by name."""


@hookspec
def rescorer_formats() -> Plugins:
    """Return subclasses of `Format`, by name."""


@hookspec
def rescorer_metrics() -> Plugins:
    """Return subclasses of `Metric`, by name."""


@hookspec
def rescorer_applications() -> Plugins:
    """Return subclasses of `Application`, by name."""


@hookspec
def rescorer_languages() -> Plugins:
    """Return subclasses of `Language`, by language code."""


@hookspec
def rescorer_markups() -> Plugins:
    """Return subclasses of `Markup`, by name."""


@hookspec
def rescorer_commands() -> Plugins:
    """Return functions, by name, for typer to turn into commands."""
