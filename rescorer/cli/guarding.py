"""Runs every command under the guard against overwriting an input."""

from typing import Any

from typer.core import TyperCommand

from rescorer.errors import RescorerError
from rescorer.io.streams import paths_among
from rescorer.runtime.overwriting import announce_input, announce_outputs, guarded, watch_libraries

# The help calls an argument by one of these words if it names a file.
_FILES = "CONFIG DEV FILE INPUT LISTS MODEL PATH SOURCE TEXT TRANSCRIPT".split()


def names_files(parameter: Any) -> bool:
    return (parameter.metavar or "").rstrip(".") in _FILES


def is_output(parameter: Any) -> bool:
    return parameter.name in ("output", "target") or parameter.name.startswith("save_")


class GuardedCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        watch_libraries()
        with guarded():
            self._announce(ctx.params)
            return super().invoke(ctx)

    def _announce(self, values: dict[str, Any]) -> None:
        """Do nothing, since the arguments of another package's command may mean anything."""


class BuiltInCommand(GuardedCommand):
    def _announce(self, values: dict[str, Any]) -> None:
        """Tell the guard of the files that the arguments name, so that it refuses before any work.

        A file that is missed here is still guarded from the moment that it is opened.
        """
        inputs, outputs = [], []
        for parameter in self.params:
            paths = paths_among(values.get(parameter.name or ""))
            if is_output(parameter):
                outputs += paths
            elif names_files(parameter):
                # Only a positional argument may be rewritten, or left out for standard input.
                is_positional = parameter.param_type_name == "argument"
                paths = ["-"] if is_positional and not paths else paths
                inputs += paths
                for path in paths:
                    announce_input(path, rewritable=is_positional)
        if "" in inputs + outputs:
            raise RescorerError("A file's name is empty. Name a file, or - for a standard stream.")
        if inputs.count("-") > 1:
            raise RescorerError("Standard input can be read only once. Name a file.")
        announce_outputs(outputs)
