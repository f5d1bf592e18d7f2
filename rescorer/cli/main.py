"""The program: its commands, and how it ends."""

from collections.abc import Callable
from typing import Annotated

import typer

from rescorer.cli import (
    console,
    decoding,
    experiments,
    history,
    measuring,
    pinyin,
    plugins,
    preparing,
    querying,
    ranking,
    scoring,
    training,
    transforming,
)
from rescorer.cli.guarding import BuiltInCommand, GuardedCommand
from rescorer.errors import RescorerError
from rescorer.plugins.registry import registry
from rescorer.runtime.understudy import standing_by
from rescorer_plugins.spelling.commands import checking, correcting, serving

_COMMANDS: list[Callable[..., None]] = [
    ranking.rescore,
    ranking.rank,
    decoding.decode,
    measuring.measure,
    correcting.correct,
    checking.check,
    pinyin.pinyin,
    ranking.tune,
    experiments.evaluate,
    experiments.init,
    training.train,
    scoring.score,
    scoring.perplexity,
    transforming.mix,
    transforming.prune,
    transforming.convert,
    querying.predict,
    querying.generate,
    querying.ngrams,
    history.trends,
    querying.info,
    serving.lsp,
    serving.ispell,
    serving.serve,
    plugins.plugins,
    preparing.prepare,
]

# With empty caches, a second process runs these of `api.rehearsals` beside a command.
_REHEARSALS = {
    "rescore": ["scoring", "tuning"],
    "tune": ["scoring", "tuning"],
    "correct": ["search", "spelling"],
    "check": ["reading", "spelling"],
    "evaluate": ["search", "spelling", "training", "scoring", "tuning"],
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        console.write(f"rescorer {version('rescorer')}\n")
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


def _application() -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    commands = {command.__name__: command for command in _COMMANDS}
    for entry, command in registry().load_all("command"):
        if commands.setdefault(entry.name, command) is not command:
            raise RescorerError(f"{entry} has the name of one of rescorer's own. Rename it.")
    for name, command in commands.items():
        app.command(name, cls=BuiltInCommand if command in _COMMANDS else GuardedCommand)(command)
    return app


def run(arguments: list[str]) -> int:
    """Run a command and return its exit status."""
    with console.attached(), standing_by(_REHEARSALS.get("".join(arguments[:1]), [])):
        try:
            _application()(arguments, prog_name="rescorer")
        except RescorerError as error:
            console.tell(f"error: {error}")
            return 2
        except OSError as error:
            # Files raise our own errors, so this comes from printing help or from the system.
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
