"""The names and phrases of --words."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count

from rescorer.errors import RescorerError, as_texts, quote
from rescorer.io.source import Source
from rescorer.io.streams import FilePath
from rescorer.ngram.model import NgramModel
from rescorer.text.normalising import without_punctuation
from rescorer.text.spacing import joined, words_or_characters
from rescorer_plugins.speech.contracts import TimedWord
from rescorer_plugins.speech.spoken_names import SpokenNames, with_marks_spoken

MAX_PHRASES, MAX_LENGTH = 100_000, 200

_COMMENT = re.compile(r"(^|\s)#.*")
_EDGES = re.compile(r"([^\w+#&@]*)(.*?)([^\w+#&@]*)", re.DOTALL)
_PAUSE = re.compile(r"[.,;:!?…。，、；：！？](?![0-9A-Za-z])")
_SEVERAL_FIELDS = re.compile(r"\S *\t|\w[,;]|:\s*-?\d")


def read_phrases(words: FilePath | Iterable[str] | None, encoding: str) -> tuple[str, ...]:
    """Return the distinct phrases of a file that has one on each line, or of some strings."""
    if not isinstance(words, str | os.PathLike):
        lines = [("words", phrase) for phrase in as_texts("words", words or [])]
    else:
        source = Source(words, encoding=encoding)
        lines = [(where, _COMMENT.sub("", line).strip()) for where, line in source.lines()]
    for where, line in lines:
        if len(line) > MAX_LENGTH or _SEVERAL_FIELDS.search(line):
            raise RescorerError(
                f"{where}: {quote(line)} is not one name or phrase. Give one a line, with no "
                "comma and no weight."
            )
    spelled = (unicodedata.normalize("NFC", line).replace("’", "'") for _, line in lines)
    phrases = tuple(dict.fromkeys(" ".join(line.split()) for line in spelled if line.strip()))
    if len(phrases) > MAX_PHRASES:
        raise RescorerError(f"--words has over {MAX_PHRASES:,} lines. Train a model on them.")
    return phrases


class ListedSpellings:
    """Puts the user's own spelling in place of each phrase that was found as it is spoken."""

    def __init__(
        self, phrases: Sequence[str], language: str, model: NgramModel | None = None
    ) -> None:
        """`model` supplies the common words if the language has no default model."""
        names = SpokenNames(language, model)
        self.spoken = tuple(tuple(names.variants(phrase)) for phrase in phrases)
        """The variants of each phrase."""
        variants = [(v, phrase) for n, phrase in enumerate(phrases) for v in self.spoken[n]]
        unaccented = [(without_accents(variant), phrase) for variant, phrase in variants]
        self._listed = {tuple(_units(variant)): phrase for variant, phrase in unaccented + variants}
        self._longest = max(map(len, self._listed), default=0)

    def respelled(self, words: Sequence[TimedWord]) -> list[TimedWord]:
        """Replace the longest phrase at each place. Any marks around it stay."""
        units, result, start = [_units(word.word) for word in words], [], 0
        while start < len(words):
            end, phrase = self._longest_at(words, units, start)
            result += _replaced(words[start:end], phrase) if phrase else [words[start]]
            start = end
        return result

    def _longest_at(
        self, words: Sequence[TimedWord], units: Sequence[list[str]], start: int
    ) -> tuple[int, str | None]:
        for end in range(min(start + self._longest, len(units)), start, -1):
            phrase = self._listed.get(tuple(chain(*units[start:end])))
            if phrase and units[start] and units[end - 1]:
                # The phrase is not there if a clause ends within it, as in "the team. Viewer 2".
                _, inner, _ = with_edges_apart(joined([word.word for word in words[start:end]]))
                if {*_PAUSE.findall(inner)} <= {*phrase}:
                    return end, phrase
        return start + 1, None


def with_edges_apart(text: str) -> tuple[str, ...]:
    """Return the marks before some words, the text between, and the marks after."""
    return _EDGES.fullmatch(text).groups()  # type: ignore[union-attr]


def marks_around(phrase: str, opening: str, closing: str) -> tuple[str, str]:
    """Leave out a mark that the phrase has at its own edge, as the dot of .NET."""
    before = next(opening[:n] for n in count() if phrase.startswith(opening[n:]))
    after = next(closing[n:] for n in count(len(closing), -1) if phrase.endswith(closing[:n]))
    return before, after


def _replaced(run: Sequence[TimedWord], phrase: str) -> list[TimedWord]:
    """Give some words a phrase's spelling. A phrase in lower case takes no capital away."""
    opening, inner, closing = with_edges_apart(joined([word.word for word in run]))
    if inner.lower() == phrase:
        return [*run]
    before, after = marks_around(phrase, opening, closing)
    written = before + phrase + after
    if len(parts := words_or_characters(written)) == len(run):
        return [word._replace(word=part) for word, part in zip(run, parts, strict=True)]
    whole = TimedWord("", run[0].start, run[-1].end, min(word.log_odds for word in run))
    return [whole._replace(word=part) for part in parts]


def without_accents(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", c)[0] if c < "\u0250" else c for c in text)


class PhraseCounter:
    """Counts the phrases in texts, as whole words, whatever their case and silent marks."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._phrases = {tuple(_units(phrase)): phrase for phrase in phrases}
        self._lengths = {*map(len, self._phrases)} - {0}

    def __call__(self, text: str) -> Counter[str]:
        words = _units(text) if self._lengths else []
        runs = (tuple(words[i : i + n]) for n in self._lengths for i in range(len(words) - n + 1))
        return Counter(self._phrases[run] for run in runs if run in self._phrases)


def _units(text: str) -> list[str]:
    return spoken_units(text.lower())


def spoken_units(text: str) -> list[str]:
    """Split a text into words or characters, with its spoken marks as words and no silent ones."""
    return words_or_characters(without_punctuation(with_marks_spoken(text)))
