from collections.abc import Sequence

from rescorer.plugin_api import Batch, CandidateList, Feature

_MAX_SYSTEMS = 100


class System(Feature):
    """For each "system" that the first lists name, whether a candidate is from it."""

    def __init__(self) -> None:
        self._names: list[str] | None = None

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[bool]]:
        if self._names == []:
            return {}
        systems = Batch.of(lists).candidate_field("system")
        if self._names is None:
            self._names = sorted({name for name in systems if isinstance(name, str)})[:_MAX_SYSTEMS]
        return {f"system:{name}": [each == name for each in systems] for name in self._names}
