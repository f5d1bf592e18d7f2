import re
from collections.abc import Sequence
from unicodedata import category

from rescorer.plugin_api import CandidateList, Feature

_PERHAPS = re.compile(r"[^a-zA-Z0-9 '’]")  # Passes quickly over most of an English text.


class Punctuation(Feature):
    """The number of punctuation marks and symbols, apostrophes aside.

    Most models do not see them, and yet `twenty-one` for `twenty one` is two word errors.
    """

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[int]]:
        found = (_PERHAPS.findall(c.text) for item in lists for c in item.candidates)
        return {
            "punctuation": [sum(category(c)[0] in "PS" for c in cs) if cs else 0 for cs in found]
        }
