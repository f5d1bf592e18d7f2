"""Finds the words that a corrector doubts.

Nothing here depends on the project. `vetting` and `judging` add what it says afterwards.
"""

import math
import threading
from collections.abc import Callable, Iterator, Sequence, Set
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from cachetools import LRUCache
from msgspec import Struct
from msgspec.structs import replace

from rescorer.plugins.languages import installed_languages
from rescorer_plugins.spelling.checking.batching import Batcher
from rescorer_plugins.spelling.correction.contracts import Edit, UnknownWord
from rescorer_plugins.spelling.correction.domains import normal_form

if TYPE_CHECKING:
    from rescorer_plugins.spelling.correction.corrector import Corrector

Loaded = tuple["Corrector", Callable[[str], float]]

_KEPT_LENGTH = 4_000_000  # The capacity of each cache of paragraphs, in characters.
_KEPT_WORDS = 200_000
_SHORT = 2_000  # A longer request is not batched, since it would hold up the other threads.
_GROUP_LENGTH = 120_000  # A search takes some 1,000 bytes for each character.
# Lower confidences are dropped, since no evidence would raise them enough.
_LEAST_CONFIDENCE = 0.06


class Suspect(Struct, frozen=True, array_like=True):
    """An edit that a corrector has found, with the terms on which it may be made."""

    edit: Edit
    threshold: float
    """The confidence that the edit needs."""
    odds: float
    """The log odds of the best replacement against the original, which are not rounded."""
    is_non_word: bool
    is_term: bool
    """Whether the original is a term of computing, which dictionaries and models may lack."""
    room: int | None = None
    """How many characters longer than the original a replacement may be, if there is a limit."""
    rejected: list[str] = []
    """The replacements that the user has ruled out."""

    @property
    def start(self) -> int:
        return self.edit.start

    @property
    def end(self) -> int:
        return self.edit.end

    @property
    def original(self) -> str:
        return self.edit.original

    @property
    def typed(self) -> str:
        return normal_form(" ".join(self.original.split()))

    def changed_words(self) -> list[str]:
        """List the words that the edit would take out. A doubled word stays, so it is not one."""
        kept = normal_form(self.edit.replacement).split() or self.typed.split()
        return [word.removesuffix("'s") for word in self.typed.split() if word not in kept]

    def log_odds(self) -> list[tuple[str, float]]:
        """List the replacements, best first, each with its log odds against the original."""
        best = self.edit.confidence
        return [
            (each.text, self.odds + (math.log(each.confidence / best) if n else 0))
            for n, each in enumerate(self.edit.alternatives)
        ]

    def has_room_for(self, replacement: str) -> bool:
        return self.room is None or len(replacement) - len(self.original) <= self.room


class Searched(NamedTuple):
    suspects: list[Suspect]
    checked: int
    """The number of characters that are in the corrector's language, spaces aside."""
    has_corrector: bool = True


class Searcher:
    """One corrector, which is loaded on first use, and its latest results. Threads may share one.

    `load` returns the corrector with a function that gives the threshold of each kind of edit, or
    None if the language cannot be checked.
    """

    def __init__(self, load: Callable[[], Loaded | None], remembers: bool) -> None:
        self._load, self._remembers = cache(load), remembers
        self._kept = LRUCache[str, tuple[int, Searched]](_KEPT_LENGTH, lambda item: item[0])
        self._keeping, self._loading = threading.Lock(), threading.Lock()
        self._together = Batcher(self._search)
        self._unknown = dict[str, UnknownWord | None]()

    def search(self, texts: Sequence[str]) -> dict[str, Searched]:
        """Return the result for each text, from the cache where possible."""
        if not self._remembers:
            return dict(zip(texts, self._search(texts), strict=True))
        with self._keeping:
            found = {text: self._kept[text][1] for text in texts if text in self._kept}
        if new := [text for text in texts if text not in found]:
            search = self._together if sum(map(len, new)) <= _SHORT else self._search
            found |= zip(new, search(new), strict=True)
            with self._keeping:
                for text in new:
                    # The entry itself and each suspect count as 100 characters.
                    size = len(text) + 100 * (1 + len(found[text].suspects))
                    if size <= _KEPT_LENGTH:
                        self._kept[text] = size, found[text]
        return found

    def unknown_words(self, words: Set[str]) -> dict[str, UnknownWord]:
        """Describe those of some words that no dictionary lists. Each is looked up only once."""
        with self._loading:
            if len(self._unknown) > _KEPT_WORDS:
                self._unknown.clear()
            if (new := [*words - self._unknown.keys()]) and (loaded := self._load()):
                self._unknown |= dict.fromkeys(new) | {**loaded[0].proposer.unknown_words(new)}
            return {word: found for word in words if (found := self._unknown.get(word))}

    def _search(self, texts: Sequence[str]) -> list[Searched]:
        with self._loading:
            loaded = self._load()
        if not loaded:
            return [Searched([], 0, has_corrector=False) for _ in texts]
        corrector, threshold_of = loaded
        # Technical prose borrows its terms from other languages, so those of all count.
        term_tests = [each.is_term for each in installed_languages()]

        def suspect(edit: Edit) -> Suspect:
            odds, is_non_word = sum(edit.features.values()), "non_word" in edit.features
            is_term = any(test(edit.original) for test in term_tests)
            # Only `correct --explain` shows the features, and they would fill the cache.
            kept = replace(edit, features={}) if self._remembers else edit
            return Suspect(
                kept, threshold_of(edit.kind), odds, is_non_word or edit.unknown, is_term
            )

        found, least = [], min(_LEAST_CONFIDENCE, threshold_of(""))
        for some in _in_groups(texts):
            for text, each in zip(some, corrector.correct_all(some, least), strict=True):
                edits = sorted(each.edits + each.suggestions, key=attrgetter("start"))
                found.append(Searched([*map(suspect, edits)], visible_length(text) - each.foreign))
        return found


def _in_groups(texts: Sequence[str]) -> Iterator[list[str]]:
    group, length = list[str](), 0
    for text in texts:
        if group and length + len(text) > _GROUP_LENGTH:
            yield group
            group, length = [], 0
        group.append(text)
        length += len(text)
    yield group


def visible_length(text: str) -> int:
    return sum(map(len, text.split()))
