"""The program: its commands, and how it ends."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Annotated

import typer

from rescorer.cli import console
from rescorer.cli.guarding import BuiltInCommand, GuardedCommand
from rescorer.errors import RescorerError
from rescorer.plugins.registry import registry
from rescorer.version import __version__

# The host's own commands, each with its module. Applications give theirs through a hook.
_MODULES = {
    **dict.fromkeys(["rescore", "rank", "tune"], "ranking"),
    **dict.fromkeys(["evaluate", "init"], "experiments"),
    "train": "training",
    **dict.fromkeys(["score", "perplexity"], "scoring"),
    **dict.fromkeys(["mix", "prune", "convert"], "transforming"),
    **dict.fromkeys(["predict", "generate", "ngrams", "info"], "querying"),
    **dict.fromkeys(["plugins", "prepare"], "installation"),
}


def _print_version(wanted: bool) -> None:
    if wanted:
        console.write(f"rescorer {__version__}\n")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Pick the most likely of several candidate sentences.

    Log probabilities are natural logs. A missing file or - is standard input, and .gz, .bz2 and
    .xz files are read and written by their extension.
    """


def _commands(chosen: str) -> Iterator[tuple[str, Callable[..., None], bool]]:
    """Yield the name and function of a command, and whether it is built in.

    Only the chosen command is imported. If there is none of that name, all are, for the help.
    """
    offered = registry().entries("command")
    if taken := offered.keys() & _MODULES.keys():
        entry = offered[min(taken)]
        raise RescorerError(f"{entry} has the name of one of rescorer's own. Rename it.")
    if chosen in offered:
        yield chosen, offered[chosen].load(), offered[chosen].is_built_in
        return
    for name in [chosen] if chosen in _MODULES else _MODULES:
        yield name, getattr(import_module(f"rescorer.cli.{_MODULES[name]}"), name), True
    if chosen not in _MODULES:
        for entry, command in registry().load_all("command"):
            yield entry.name, command, entry.is_built_in


def application(chosen: str = "") -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name, command, is_built_in in _commands(chosen):
        app.command(name, cls=BuiltInCommand if is_built_in else GuardedCommand)(command)
    return app


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    with console.attached():
        try:
            application(next(iter(arguments), ""))(arguments, prog_name="rescorer")
        except (RescorerError, OSError) as error:  # An OSError can come from printing the help.
            console.tell(f"error: {error}")
            return 2
        except MemoryError:
            console.tell(
                "error: Out of memory. Use a smaller input or model, or train with --memory."
            )
            return 2
        except SystemExit as stop:
            if isinstance(stop.code, str):
                raise
            # typer gives a closed pipe the status 1, and a shell would give it 128 + SIGPIPE.
            return 141 if isinstance(stop.__context__, BrokenPipeError) else stop.code or 0
    return 0
