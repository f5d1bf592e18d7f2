"""What a check reports."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from rescorer.correction.contracts import Edit
from rescorer.text.splicing import spliced

Level = Literal["confident", "non-word", "doubtful"]
DESCRIPTIONS: dict[Level, str] = {
    "confident": "A misspelling, with an edit that is confident enough to make.",
    "non-word": "A word that is in no dictionary, with no confident edit.",
    "doubtful": "A word that may be the wrong one here.",
}
_MOST_NAMED = 3


class Finding(Struct, frozen=True):
    """A report on `original`, which is the code points from `start` to `end` of the document."""

    start: int
    end: int
    original: str
    replacements: tuple[str, ...]
    """The possible replacements, best first. An unknown word may have none."""
    level: Level
    kind: str
    confidence: float
    """The confidence in the first replacement."""
    message: str

    @classmethod
    def of(cls, edit: Edit, confident: bool) -> "Finding":
        non_word = edit.unknown or edit.kind == "non-word"
        level: Level = "confident" if confident else "non-word" if non_word else "doubtful"
        choices = tuple(alternative.text for alternative in edit.alternatives)
        word = " ".join(edit.original.split())
        named = " or ".join(f'"{choice}"' for choice in choices[: 1 if confident else _MOST_NAMED])
        message = {
            "confident": f'"{word}" should be {named}.',
            "non-word": f'"{word}" is not a known word.' + f" Did you mean {named}?" * bool(named),
            "doubtful": f'"{word}" may be {named}.',
        }[level]
        place = edit.start, edit.end, edit.original
        return cls(*place, choices, level, edit.kind, edit.confidence, message)


def fixed(document: str, findings: Iterable[Finding]) -> str:
    """Return the document with its confident edits made."""
    edits = ((f.start, f.end, f.replacements[0]) for f in findings if f.level == "confident")
    return spliced(document, edits)
