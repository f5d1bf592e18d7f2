"""The case and punctuation of written text, which a decoder's output often lacks."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from msgspec import Struct

from rescorer.text import scripts

_COMMON_WORDS = 1_000
_NO_SPACE = rf"(?<={scripts.UNSPACED}|[(\[“]) | (?={scripts.UNSPACED}|[.,;:!?%)\]”])"
_CLITIC = re.compile(r"( ?)(n't|(?<!n)'t|'(?:s|d|m|ll|re|ve))\b", re.IGNORECASE)
# A full stop inside a sentence belongs to an abbreviation.
_MARK = re.compile(r"(?m)( ?)([,;:!?](?!\S)|\.$)")
_CASED_WORD = re.compile(rf"(?:(?!{scripts.UNSPACED})[^\W\d_])+")
_MARKER = re.compile(r"(</?\w+>)")
_ENDING = re.compile(r"[.!?。！？](?=\W*$)")


def as_prose(tokens: Sequence[str]) -> str:
    """Join tokens with spaces, except where punctuation or an unspaced script has none."""
    return re.sub(_NO_SPACE, "", " ".join(tokens))


def written_form(text: str) -> str:
    """Rewrite a decoder's output as prose, with a capital first and a mark at the end."""
    text = _as_sentence(_CLITIC.sub(r"\2", as_prose(text.split())))
    if _lacks_an_ending(text) or not text:
        text += "。" if re.fullmatch(scripts.UNSPACED, text[-1:]) else "."
    return text


def _as_sentence(text: str) -> str:
    """Give a text that is all in one case a capital at its start, and in the word I."""
    if (letters := re.sub(r"<\w+>", "", text)).isupper() or letters.islower():
        return re.sub(r"\bi\b(?![.-]\w)", "I", text.strip().capitalize())
    return text


def _lacks_an_ending(text: str) -> bool:
    return text.rstrip("'’>")[-1:].isalnum()


class Style(Struct, frozen=True):
    """How the sentences of a training text are written."""

    case: Literal["lower", "upper", "mixed"]
    capitalised: tuple[str, ...]
    """The words that have capitals although the case is lower, such as N for any number."""
    marks: str
    """The punctuation that occurs."""
    ending: str
    """The commonest final mark, or nothing if most sentences have none."""
    marks_apart: bool
    """Whether a space comes before a comma, as in text that is tokenized already."""
    clitics_apart: bool
    """Whether a space comes before an ending such as `n't`."""

    @classmethod
    def of(cls, sample: Sequence[str], characters: Iterable[str] = ()) -> "Style":
        """Infer the style from a sample of sentences, and the `characters` of the whole text."""
        texts = [text for each in sample if (text := _MARKER.sub("0", each).strip())]
        whole = "\n".join(texts)
        has_capitals = sum(text[0].isupper() for text in texts) > len(texts) / 3
        is_upper = sum(map(str.islower, whole)) < sum(map(str.isupper, whole)) / 100
        case: Any = "upper" if is_upper else "mixed" if has_capitals else "lower"
        words = Counter(_CASED_WORD.findall(whole) if case == "lower" else ())
        endings = Counter(found[0] for text in texts if (found := _ENDING.search(text[-20:])))
        return cls(
            case,
            tuple(word for word, n in words.most_common(_COMMON_WORDS) if n > words[word.lower()]),
            "".join(sorted(filter(_is_mark, {*whole, *characters}))),
            endings.most_common(1)[0][0] if endings.total() > len(texts) / 2 else "",
            _is_mostly_apart(_MARK, whole),
            _is_mostly_apart(_CLITIC, whole),
        )

    def phrase(self, text: str) -> str:
        """Put a text into this case and spacing, and take out the marks that do not occur."""
        parts = _MARKER.split(text)
        parts[::2] = map(self._cased_and_marked, parts[::2])
        text = _MARK.sub(r" \2" if self.marks_apart else r"\2", "".join(parts))
        text = _CLITIC.sub(r" \2" if self.clitics_apart else r"\2", text)
        return " ".join(text.split())

    def _cased_and_marked(self, text: str) -> str:
        for mark in filter(_is_mark, set(text).difference(self.marks, "'’")):
            text = text.replace(mark, " ")
        if self.case == "lower":
            return _CASED_WORD.sub(lambda word: self._lowered(word[0]), text)
        return text.upper() if self.case == "upper" else text

    def _lowered(self, word: str) -> str:
        return word if word in self.capitalised else word.lower()

    def sentence(self, text: str) -> str:
        """Apply `phrase`, and give the text this style's first capital and final mark."""
        text = self.phrase(_as_sentence(text) if self.case == "mixed" else text)
        return self.phrase(text + self.ending) if _lacks_an_ending(text) else text


def _is_mostly_apart(pattern: re.Pattern[str], text: str) -> bool:
    """Say whether most matches of a pattern have the space that is its first group."""
    spaces = [bool(space) for space, _ in pattern.findall(text)]
    return sum(spaces) > len(spaces) / 2


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("P")
