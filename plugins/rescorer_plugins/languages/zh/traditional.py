"""Lets traditional Chinese be checked as simplified, and writes its edits back, through OpenCC."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from rescorer.plugin_api import Array
from rescorer.runtime.extras import require
from rescorer.text import scripts
from rescorer.text.sentences import sentence_spans
from rescorer_plugins.languages.zh.readings import simplified

PARAGRAPH = re.compile(r"(?:^.*\S.*\n?)+", re.MULTILINE)

_RUN = re.compile(f"{scripts.HAN}+")
_KANA = re.compile(scripts.KANA)
# These are terms of computing in Taiwan that neither OpenCC nor the dictionary has.
_OTHER_TERMS = re.compile("疊代|自訂|關連|[顯隱]式|(?:陳述|運算|建構|解構)[式子]")
_CONTEXT = 4  # This many characters on each side choose a replacement's traditional form.


class SimplifiedView:
    """A text with its traditional sentences in simplified characters, at the same offsets."""

    def __init__(self, text: str) -> None:
        self.is_traditional = np.zeros(len(text), bool)
        """Whether each character is in a traditional sentence."""
        self.is_regional = np.zeros(len(text), bool)
        """Whether each character is in or beside a term for which the mainland has another."""
        parts, done = [], 0
        for start, end, is_traditional in _unsimplified_sentences(text):
            self.is_traditional[start:end] = is_traditional
            parts += [text[done:start], _converted(text[start:end], "tw2s")]
            if is_traditional:
                self.is_regional[start:end] = _regional(text[start:end], parts[-1])
            done = end
        self.text = "".join(parts) + text[done:]

    def written(self, start: int, replacement: str) -> str:
        """Put a replacement for the characters from `start` on in the script of its sentence."""
        if not self.is_traditional[start]:
            return replacement
        end = start + len(replacement)
        before, after = self.text[max(start - _CONTEXT, 0) : start], self.text[end : end + _CONTEXT]
        return _converted(before + replacement + after, "s2tw")[len(before) :][: len(replacement)]


def as_simplified(word: str) -> str:
    return _converted(word, "tw2s") if _traditional_excess(word) > 0 else word


def _unsimplified_sentences(text: str) -> Iterator[tuple[int, int, bool]]:
    """Yield the span of each sentence that needs converting, and whether it is mainly traditional.

    A sentence that could be in either script goes with its paragraph.
    """
    if not any(_sign(character) > 0 for character in {*text}):
        return
    for paragraph in PARAGRAPH.finditer(text):
        around = _traditional_excess(paragraph[0])
        for line in re.finditer(".+", paragraph[0]):
            offset = paragraph.start() + line.start()
            for start, end in sentence_spans(line[0]):
                sentence = line[0][start:end]
                is_traditional = (_traditional_excess(sentence) or around) > 0
                if (is_traditional or 1 in map(_sign, sentence)) and not _KANA.search(sentence):
                    yield offset + start, offset + end, is_traditional


def _regional(sentence: str, in_simplified: str) -> Array:
    """Mark what changes when OpenCC also translates Taiwan's terms, such as 檢視 and 巨集.

    The neighbours are marked too, since a term may share a character with its translation.
    """
    marks = np.zeros(len(sentence), bool)
    for run in _RUN.finditer(sentence):
        inside, translated = marks[run.start() : run.end()], _converter("tw2sp").convert(run[0])
        for change in Levenshtein.opcodes(in_simplified[run.start() : run.end()], translated):
            if change.tag != "equal":
                inside[max(change.src_start - 1, 0) : change.src_end + 1] = True
    for term in _OTHER_TERMS.finditer(sentence):
        marks[term.start() : term.end()] = True
    return marks


def _traditional_excess(text: str) -> int:
    """Count how many more of the characters are only traditional than only simplified."""
    return sum(map(_sign, text))


@cache
def _sign(character: str) -> int:
    """Return 1 for a character that is only traditional, -1 if only simplified, or 0."""
    if not _RUN.match(character):
        return 0
    return bool(character.encode("big5", "ignore")) - (character in simplified())


def _converted(text: str, direction: str) -> str:
    """Convert each run of characters, unless that would change its length."""
    convert = _converter(direction).convert
    return _RUN.sub(lambda run: new if len(new := convert(run[0])) == len(run[0]) else run[0], text)


@cache
def _converter(direction: str) -> Any:
    return require("opencc", "zh").OpenCC(direction)
