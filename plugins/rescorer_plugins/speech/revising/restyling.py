"""Writes new words in the case and punctuation of the transcript that they go into."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from rescorer.plugins.contracts import Language
from rescorer.transcripts.tokens import split
from rescorer.transcripts.words import Edit, Word

_MARKS = re.compile(
    r'(["“(¿¡「『（]*)((?:[^\W\d]\.){2,}|(?i:mrs?|dr|prof)\.|Ms\.|.*?)'
    r'([-–—.,;:!?…"”)。，、；：！？」』）]*)'
)
_CLOSERS = '"”)」』）'
_SENTENCE_END = re.compile(r"[.!?…。！？]")
_DIGIT = re.compile(r"\d")


class Marked(NamedTuple):
    """A word, and the punctuation on either side of it. `U.S.` and `Mr.` own their dots."""

    opening: str
    core: str
    closing: str

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(*_MARKS.fullmatch(text).groups())  # type: ignore[union-attr]

    @property
    def ends_sentence(self) -> bool:
        return not self.core or bool(_SENTENCE_END.search(self.closing))

    def capitalised(self) -> Self:
        """Capitalise the word, unless it has capitals of its own, as `iPhone` has."""
        return self._replace(core=self.core.capitalize()) if self.core.islower() else self


class Conventions:
    """How the first transcript writes, and which words the transcripts capitalise in a sentence."""

    def __init__(self, transcripts: Sequence[Sequence[Word]], language: Language) -> None:
        self._language = language
        self._forms = {word: word for word in language.common_words} | {"i": "I"}
        for words in reversed(transcripts):
            texts = [word.text for word in words]
            marked = {text: Marked.of(text) for text in {*texts}}
            whole = "".join(marked)
            if not (whole.islower() or whole.isupper()):
                ends = {text for text, word in marked.items() if word.ends_sentence}
                inner = Counter(text for before, text in pairwise(texts) if before not in ends)
                cores = (marked[text].core for text, _ in reversed(inner.most_common()))
                self._forms |= {core.lower(): core for core in cores}
        self.is_lower, self.is_upper = whole.islower(), whole.isupper() and len(whole) > 1
        self.is_punctuated = any(word.closing for word in marked.values())
        self.has_digits = bool(_DIGIT.search(whole))

    def spelled(self, words: Iterable[Word]) -> list[Word]:
        """Write the numbers of one group as words, if the transcript is all in spoken form."""
        words = [*words]
        text = " ".join(word.text for word in words)
        if self.has_digits or self.is_punctuated or not _DIGIT.search(text):
            return words
        return [*map(Word, split(self._language.spell_numbers(text)))]

    def in_sentence(self, word: Marked) -> Marked:
        """Give a word the case that it has in the middle of a sentence."""
        core = word.core.lower() if word.core.isupper() and len(word.core) > 5 else word.core
        core = self._forms.get(core.lower(), core)
        return word._replace(
            core=core.lower() if self.is_lower else core.upper() if self.is_upper else core
        )


def restyled(
    words: Sequence[Word], edits: Iterable[Edit], conventions: Conventions
) -> tuple[list[Edit], list[Edit]]:
    """Return all the edits to make, which also mend the neighbours, and each given edit restyled.

    An empty word stands after each utterance. Some word lies between any two of the edits.
    """
    styler = _Styler(words, conventions)
    written = [*map(styler.make, edits)]
    return sorted(styler.with_neighbours(written), key=lambda edit: edit[:2]), written


class _Styler:
    def __init__(self, words: Sequence[Word], conventions: Conventions) -> None:
        self._words, self._conventions = words, conventions
        self._mended: dict[int, Marked] = {}
        self._leading: dict[int, list[Word]] = {}
        """New words that must share a line or a subtitle with the word after them."""

    def _word(self, index: int) -> Marked:
        return self._mended.get(index) or Marked.of(self._words[index].text)

    def with_neighbours(self, edits: Iterable[Edit]) -> Iterable[Edit]:
        yield from (edit for edit in edits if edit.stop not in self._leading)
        for index in self._mended.keys() | self._leading.keys():
            word = self._words[index]._replace(text="".join(self._word(index)))
            if word != self._words[index] or index in self._leading:
                yield Edit(index, index + 1, [*self._leading.get(index, ()), word])

    def make(self, edit: Edit) -> Edit:
        start, stop, given = edit
        before, after = self._word(start - 1), self._word(stop)
        old = [*map(self._word, range(start, stop))]
        starts_sentence = before.ends_sentence and self._word(start).core[:1].isupper()
        if not given:
            self._close_gap(start - 1, stop, old, starts_sentence)
            return edit
        new = self._as_run([Marked.of(word.text) for word in given])
        ends_sentence = Marked.of(given[-1].text).ends_sentence
        is_leading = False
        if len(old) == len(new):
            new = [own._replace(core=each.core) for own, each in zip(old, new, strict=True)]
        elif old:
            new[0] = new[0]._replace(opening=old[0].opening)
            new[-1] = new[-1]._replace(closing=old[-1].closing)
        elif before.core and before.closing and (not after.core or ends_sentence):
            # The new words end the sentence before them, unless they are a sentence themselves.
            if not (starts_sentence := before.ends_sentence and given[0].text[:1].isupper()):
                self._mended[start - 1] = before._replace(closing="")
            new[-1] = new[-1]._replace(closing=before.closing)
        elif is_leading := before.ends_sentence and bool(after.core):
            new[0], after = new[0]._replace(opening=after.opening), after._replace(opening="")
            self._mended[stop] = self._conventions.in_sentence(after) if starts_sentence else after
        written = self._written(given, new, starts_sentence)
        if is_leading:
            self._leading[stop] = written
        return Edit(start, stop, written)

    def _as_run(self, words: Sequence[Marked]) -> list[Marked]:
        """Keep only the marks that end the clauses inside a run of words, if this text has any."""
        keeps_marks = self._conventions.is_punctuated
        closings = [word.closing.strip(_CLOSERS) * keeps_marks for word in words[:-1]]
        bare = map(Marked, [""] * len(words), [word.core for word in words], [*closings, ""])
        return [*map(self._conventions.in_sentence, bare)]

    def _written(self, given: Sequence[Word], new: Sequence[Marked], capital: bool) -> list[Word]:
        words = []
        for word, marked in zip(given, new, strict=True):
            if capital and not self._conventions.is_lower:
                marked = marked.capitalised()
            words.append(word._replace(text="".join(marked)))
            capital = marked.ends_sentence
        return words

    def _close_gap(self, left: int, right: int, old: Sequence[Marked], was_start: bool) -> None:
        """Give the neighbours of some deleted words their capital, quotation mark and full stop."""
        before, after = self._word(left), self._word(right)
        if before.ends_sentence and old[-1].ends_sentence:
            return
        opening, closing = old[0].opening, old[-1].closing
        if closing != (unpaired := closing.strip(_CLOSERS)) and any(word.opening for word in old):
            opening, closing = "", unpaired  # A whole quotation has gone, so both its marks go.
        if after.core:
            after = after._replace(opening=after.opening or opening)
            self._mended[right] = after.capitalised() if was_start else after
        if before.core and (old[-1].ends_sentence or not before.closing):
            self._mended[left] = before._replace(closing=closing)
