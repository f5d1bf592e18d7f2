"""What a tuner returns."""

from collections.abc import Callable
from functools import cache
from typing import Any, BinaryIO

from rescorer.io.streams import FilePath, writing
from rescorer.plugins.contracts.ranking import Metric
from rescorer.runtime.overwriting import current_guard, guarded


class Fitted:
    """Weights, with a summary of how they do and a way to save them.

    `summary` computes the figures, and `describe` turns those into the text that `tune` prints.
    `write` writes a weights file into a stream. `metric` is what a ranker was tuned for.
    """

    def __init__(
        self,
        weights: dict[str, float],
        summary: Callable[[], dict[str, Any]],
        describe: Callable[[dict[str, Any]], str],
        write: Callable[[BinaryIO], None],
        app: str | None = None,
        tuned_on: str | None = None,
        metric: Metric | None = None,
    ) -> None:
        self._guard = current_guard()
        self.weights, self.app, self.tuned_on, self.metric = weights, app, tuned_on, metric
        self.summary, self.describe, self.write = cache(summary), describe, write

    def save(self, path: FilePath) -> None:
        """Write a weights file, for the commands' --weights and the functions' `weights`."""
        with guarded(self._guard), writing(path) as stream:
            self.write(stream)
