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
    """Subclasses of `Tokenizer`."""


@hookspec
def rescorer_smoothings() -> Plugins:
    """Subclasses of `Smoothing`."""


@hookspec
def rescorer_models() -> Plugins:
    """Subclasses of `ModelSource`."""


@hookspec
def rescorer_features() -> Plugins:
    """Subclasses of `Feature`."""


@hookspec
def rescorer_formats() -> Plugins:
    """Subclasses of `Format`."""


@hookspec
def rescorer_metrics() -> Plugins:
    """Subclasses of `Metric`."""


@hookspec
def rescorer_applications() -> Plugins:
    """Subclasses of `Application`."""


@hookspec
def rescorer_languages() -> Plugins:
    """Subclasses of `Language`, by their codes."""


@hookspec
def rescorer_commands() -> Plugins:
    """Functions, which typer turns into commands."""
