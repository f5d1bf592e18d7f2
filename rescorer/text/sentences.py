"""Finds the sentences of running prose, by the marks of Western and East Asian writing."""

import re
from collections.abc import Iterator

from rescorer.text.scripts import EAST_ASIAN, HAN

PARAGRAPH = re.compile(r"\S.*(?>\n[^\S\n]*+\S.*)*+")
"""Matches a run of lines that are not blank."""

# A title seldom ends a sentence. The other abbreviations end one if a capital follows.
_TITLES = frozenset("mr mrs ms dr prof st mt rev gen sen gov col capt lt sgt e.g i.e vs cf".split())
_ABBREVIATIONS = frozenset(
    "etc inc ltd co corp jr sr al approx dept ed eq fig no p pp sec vol "
    "jan feb mar apr jun jul aug sep sept oct nov dec".split()
)
_CLOSERS = r"""["'”’»)\]」』）》】*_]*+"""
_END = re.compile(
    rf"(?<![.!?…])(?P<marks>[.!?…]++)(?P<closers>{_CLOSERS})(?=\s++(?P<next>\S)|{HAN})"
    rf"|[。！？]++{_CLOSERS}"
    r"|\n[^\S\n]*+\n"
)
_LAST_WORD = re.compile(r"[\w.'’]*\Z")
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")
_LINE_BREAK = re.compile(r"(?<!\s)[^\S\n]*+\n\s*+")
_EAST_ASIAN = re.compile(EAST_ASIAN)


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence, without the white space around it.

    A sentence ends at a blank line or a closing mark, and runs on across a single line break.
    """
    start = 0
    for end in (*(m.end() for m in _END.finditer(text) if _ends_sentence(m)), len(text)):
        if stripped := (piece := text[start:end]).lstrip():
            first = start + len(piece) - len(stripped)
            yield first, first + len(stripped.rstrip())
        start = end


def unwrapped(sentence: str) -> str:
    """Put a sentence on one line. A break beside an East Asian character leaves no space."""

    def space(match: re.Match[str]) -> str:
        start, end = max(match.start() - 1, 0), match.end() + 1
        return "" if _EAST_ASIAN.search(sentence, start, end) else " "

    return _LINE_BREAK.sub(space, sentence) if "\n" in sentence else sentence


def _ends_sentence(match: re.Match[str]) -> bool:
    """Say whether a match of `_END` ends a sentence, as opposed to an abbreviation or a quote."""
    marks, following = match["marks"], match["next"]
    if not marks:
        return True
    if not following:  # A Han character follows at once, so this text is typed with ASCII marks.
        return marks[-1] in "!?"
    if following.islower() and (match["closers"] or marks.endswith(("..", "…"))):
        return False
    if marks != ".":
        return True
    before = match.string[max(match.start() - 12, 0) : match.start()]
    word = _LAST_WORD.search(before)[0]  # type: ignore[index]
    if word.lower() in _TITLES or (len(word) == 1 and word.isupper() and word != "I"):
        return False
    if word.isdigit() and ("\n" + before).removesuffix(word).rstrip(" \t").endswith("\n"):
        return False  # This is the number of an item in a list.
    if word.lower() in _ABBREVIATIONS or _INITIALS.fullmatch(word):
        return not (following.islower() or following.isdigit())
    return True
