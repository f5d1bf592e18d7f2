from collections.abc import Sequence

from rescorer import RescorerError
from rescorer.plugin_api import Array, Batch, CandidateList, Feature
from rescorer.text.joined_lines import JoinedLines
from rescorer.text.spacing import words_or_characters
from rescorer_plugins.features.counting import between, count_by_line


class Length(Feature):
    """The number of words, where each Chinese or Japanese character is one."""

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        lines = Batch.of(lists).lines
        if not lines.text.isascii():
            spaced = [t if t.isascii() else " ".join(words_or_characters(t)) for t in lines]
            lines = JoinedLines.of(spaced)
        is_space = (lines.data == ord(" ")) | between(lines.data, "\t", "\r")
        ends_word = ~is_space[:-1] & is_space[1:]
        return {"length": count_by_line(lines, ends_word)}


class LengthRatio(Feature):
    """A translation's characters over those of its source, if the lists have sources."""

    def __init__(self) -> None:
        self._has_sources: bool | None = None

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[float]]:
        if self._has_sources is None:
            self._has_sources = lists[0].source is not None
        ratios = []
        for item in lists:
            if (item.source is not None) != self._has_sources:
                raise RescorerError(
                    f'{item.where}: only some lists have a "source". Give it to all or to none.'
                )
            size = max(_characters(item.source or ""), 1)
            ratios += [_characters(candidate.text) / size for candidate in item.candidates]
        return {"length_ratio": ratios} if self._has_sources else {}


def _characters(text: str) -> int:
    return sum(map(len, text.split()))
