from collections.abc import Sequence

from rescorer.plugin_api import CandidateList, Feature


class Length(Feature):
    """The number of words between white space."""

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[int]]:
        return {"length": [len(c.text.split()) for item in lists for c in item.candidates]}
