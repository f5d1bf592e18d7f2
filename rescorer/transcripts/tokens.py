"""Splits a text into words, and changes some of them while the rest stays as it was written."""

import html
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from rescorer.text import scripts
from rescorer.transcripts.words import Word

Slots = Mapping[int, Sequence[Word | None]]
"""What takes the place of each word that changes, by its index. None stands for the word itself.

A text that has no words has one slot, at 0.
"""

_CHARACTER = rf"(?:{scripts.HAN}|{scripts.KANA}|[ー々〇])"
_OPENING = r"[(\[“‘「『（《〈【]{0,3}"
_WIDE_CLOSING = "，。、；：！？」』）》〉】"
_CLOSING = rf"[{_WIDE_CLOSING}.,;:!?)\]”’…]"
_TOKEN = re.compile(
    rf"{_OPENING}{_CHARACTER}{_CLOSING}*"
    rf"|(?:(?!{_OPENING}{_CHARACTER})[^\s{_WIDE_CLOSING}])+(?:[{_WIDE_CLOSING}]{_CLOSING}*)?"
    rf"|{_CLOSING}+"
)
_UNSPACED = re.compile(scripts.UNSPACED)
# The last two are how WhisperX and several services name a speaker.
_MARKER = (
    r"(?<!\S)(?:(?i:</?s>|<sil>|<eps>|\[SPEAKER_\d+\]:)"
    r"|(?:Speaker|SPEAKER)[ _](?:\d+|[A-Z]):)(?!\S)"
)


def split(text: str) -> list[str]:
    """Split at white space, and make a word of each Han or kana character with its punctuation."""
    return _TOKEN.findall(text) if is_unspaced(text) else text.split()


def is_unspaced(text: str) -> bool:
    return not text.isascii() and bool(_UNSPACED.search(text))


def space_between(first: str, second: str) -> str:
    """Return a space, or nothing if the two words can be told apart without one."""
    both = first + second
    return "" if is_unspaced(both) and split(both) == [first, second] else " "


def joined(words: Sequence[str]) -> str:
    if not is_unspaced(text := " ".join(words)):
        return text
    return words[0] + "".join(space_between(a, b) + b for a, b in pairwise(words))


class Tags:
    """The parts of a text that are not words: the markers of decoders, and a form's own `tags`.

    A tag that starts with & is an entity, and stands for a character.
    """

    def __init__(self, *tags: str, escape: Callable[[str], str] = str) -> None:
        self._pattern, self._escape = re.compile("|".join([*tags, _MARKER]), re.MULTILINE), escape
        self._tags = tags

    def also(self, tag: str) -> "Tags":
        return Tags(*self._tags, tag, escape=self._escape)

    def plain(self, text: str) -> str:
        may_have_any = self._tags or "<" in text or ":" in text
        return self._pattern.sub(_shown, text) if may_have_any else text

    def edited(self, text: str, slots: Slots) -> str:
        """Return a text with other words in some places. Its tags and line breaks all stay."""
        parts: list[str] = []
        gap, previous, done = "", "", 0
        has_gone = has_changed = False
        for index, (start, end, old) in enumerate(self._spans(text)):
            after = text[done:start]
            if has_gone and parts and (gap, after) == (" ", "") and text[done - 1].isascii():
                gap = ""  # The word that has gone touched Chinese, so the one before it does now.
            gap = self._closed(gap, after, is_start=not parts) if has_gone else after
            slot, done = slots.get(index, (None,)), end
            for word in slot:
                new = word.text if word else old
                if parts and (word or has_changed) and not self._has_space(gap):
                    gap += space_between(previous, new)
                parts += gap, self._escape(new) if word else text[start:end]
                gap, previous, has_changed = "", new, bool(word)
            if None not in slot:  # The tags inside a word that has gone may close earlier ones.
                tags = self._pattern.findall(text, start, end)
                gap += "".join(tag for tag in tags if not tag.startswith("&"))
            has_gone = not slot
            has_changed |= has_gone
        if not done:
            words = joined([self._escape(word.text) for word in slots.get(0, ()) if word])
            return f"{text.rstrip()} {words}".lstrip()
        rest = self._closed(gap, text[done:], is_end=True) if has_gone else gap + text[done:]
        return "".join([*parts, rest]) if parts else rest.strip()

    def _spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield where each word starts and ends in a text with markup, and the word without it."""
        starts, ends, done = array("l"), array("l"), 0
        for tag in self._pattern.finditer(text):
            width = len(_shown(tag))
            starts.extend([*range(done, tag.start()), *[tag.start()] * width])
            ends.extend([*range(done + 1, tag.start() + 1), *[tag.end()] * width])
            done = tag.end()
        starts.extend(range(done, len(text)))
        ends.extend(range(done + 1, len(text) + 1))
        plain = self.plain(text)
        for word in _TOKEN.finditer(plain) if is_unspaced(plain) else re.finditer(r"\S+", plain):
            yield starts[word.start()], ends[word.end() - 1], word[0]

    def _closed(self, before: str, after: str, is_start: bool = False, is_end: bool = False) -> str:
        """Make one gap of those on either side of a deleted word."""
        if is_start or is_end:
            outer, inner = (before, after) if is_start else (after, before)
            return before + after if inner.strip() else outer
        for kept, other in (before, after), (after, before):
            if not other.strip() and self._has_space(kept) and ("\n" in kept or "\n" not in other):
                return kept
        return before + after

    def _has_space(self, gap: str) -> bool:
        return gap == " " or any(map(str.isspace, self.plain(gap)))


def _shown(tag: re.Match[str]) -> str:
    if tag[0].startswith("&"):
        return html.unescape(tag[0]).strip("\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}")
    return " " if tag[0].lower().startswith("<br") else ""


MARKERS = Tags()
"""The markup of a form that has none of its own."""


def without_markers(text: str) -> str:
    plain = MARKERS.plain(text)
    return text if len(plain) == len(text) else " ".join(plain.split())


def filled(words: Sequence[Word], slots: Slots) -> list[Word]:
    """Return the words as they are after the changes."""
    if not words:
        return [word for word in slots.get(0, ()) if word]
    return [new or old for index, old in enumerate(words) for new in slots.get(index, (None,))]


def texts_of(words: Iterable[Word]) -> list[str]:
    return [word.text for word in words]
