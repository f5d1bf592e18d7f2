import string
from collections.abc import Sequence
from unicodedata import category

from rescorer.plugin_api import CandidateList, Feature

# Deleting these bytes leaves little of an English text, and every other character whole.
_PLAIN = f"{string.ascii_letters}{string.digits} '".encode()


class Punctuation(Feature):
    """The number of punctuation marks and symbols, apostrophes aside.

    Most models do not see them, and yet `twenty-one` for `twenty one` is two word errors.
    """

    def columns(self, lists: Sequence[CandidateList]) -> dict[str, list[int]]:
        texts = [c.text.replace("\n", " ") for item in lists for c in item.candidates]
        left = "\n".join(texts).encode(errors="ignore").translate(None, _PLAIN).decode()
        return {"punctuation": [_marks(rest) if rest else 0 for rest in left.split("\n")]}


def _marks(text: str) -> int:
    return sum(category(character)[0] in "PS" for character in text.replace("’", ""))
