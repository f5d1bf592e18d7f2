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


@hookspec
def rescorer_functions() -> Plugins:
    """Return functions or classes, by the name that they get in the module `rescorer`."""


@hookspec
def rescorer_tasks() -> Plugins:
    """Return subclasses of `Task`, by the name that an application gives as its `task`."""


@hookspec
def rescorer_tuners() -> Plugins:
    """Return the functions that do the work of `fit`, by the name of the task that they tune.

    Each takes the data and the models, and returns a `Fitted`. Its keywords are those of `fit`'s
    options that it uses, and the others are refused.
    """


@hookspec
def rescorer_warm_ups() -> Plugins:
    """Return small jobs for `prepare`, as functions without arguments, under any names."""


@hookspec
def rescorer_contract_tests() -> Plugins:
    """Return further tests for `check_application` and `check_language`, under any names.

    Each is called with the plugin, the model or None, and some texts. It raises `AssertionError` if
    the plugin is of a kind that it knows, and breaks that kind's contract.
    """


@hookspec
def rescorer_refusals() -> Plugins:
    """Return the kinds of file that users mistake for candidate lists.

    Each key says what the file is and what to do with it, and completes "this is". Its value is a
    list of regular expressions in bytes, any of which finds that kind in the start of a file.
    """
