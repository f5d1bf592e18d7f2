from collections.abc import Sequence

from rescorer.plugin_api import Array, Batch, CandidateList, Feature


class Scores(Feature):
    """Each score that the candidates came with, as score:NAME."""

    def __init__(self) -> None:
        self._names: list[str] | None = None

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch = Batch.of(lists)
        if self._names is None:
            self._names = [*batch.scores]
        return {f"score:{name}": column for name, column in batch.scores_named(self._names).items()}
