from collections.abc import Sequence

from rescorer import RescorerError
from rescorer.plugin_api import CandidateList, Feature


class Scores(Feature):
    """Each score that the candidates came with, as score:NAME."""

    def __init__(self) -> None:
        self._first: dict[str, float] | None = None

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[float]]:
        if self._first is None:
            self._first = lists[0].candidates[0].scores
        names = self._first.keys()
        for item in lists:
            for number, candidate in enumerate(item.candidates, 1):
                if candidate.scores.keys() != names:
                    name = min(candidate.scores.keys() ^ names)
                    verbs = ("lacks", "has") if name in names else ("has", "lacks")
                    raise RescorerError(
                        f'{item.where}: candidate {number} {verbs[0]} the score "{name}", which '
                        f"the input's first candidate {verbs[1]}. Give it to all or to none."
                    )
        return {
            f"score:{name}": [c.scores[name] for item in lists for c in item.candidates]
            for name in names
        }
