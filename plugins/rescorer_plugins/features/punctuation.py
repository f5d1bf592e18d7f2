from collections.abc import Sequence
from unicodedata import category

from rescorer.plugin_api import Array, Batch, CandidateList, Feature
from rescorer_plugins.features.counting import between, count_by_line, is_alphanumeric


class Punctuation(Feature):
    """The number of punctuation marks and symbols, apostrophes aside.

    Most models do not see them, and yet `twenty-one` for `twenty one` is two word errors.
    """

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, Array]:
        batch = Batch.of(lists)
        data = batch.lines.data
        is_mark = between(data, "!", "~") & ~is_alphanumeric(data) & (data != ord("'"))
        counts = count_by_line(batch.lines, is_mark)
        if not batch.lines.text.isascii():
            counts += [0 if text.isascii() else _other_marks(text) for text in batch.texts]
        return {"punctuation": counts}


def _other_marks(text: str) -> int:
    return sum(category(each)[0] in "PS" for each in text if not (each.isascii() or each == "’"))
