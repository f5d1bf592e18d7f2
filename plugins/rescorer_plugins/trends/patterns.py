"""Cuts text into tokens, and finds the phrases that fit a pattern among them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import regex

from rescorer.errors import RescorerError, as_texts, quote
from rescorer.ngram.queries.gaps import tokens_between_gaps
from rescorer.plugins.contracts.tokenizer import Token, Tokenizer
from rescorer.runtime.notes import log
from rescorer.text import scripts
from rescorer.text.writing import as_prose

ANY = "*"
MAX_PATTERNS, MAX_TOKENS = 100, 20

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{scripts.UNSPACED}]"
_POSSESSIVE = rf"'[sS](?!{_LETTER})"
_WORD = rf"{_LETTER}+(?:(?:(?!{_POSSESSIVE})'|(?<=\d)[.,](?=\d)){_LETTER}+)*"
_TOKEN = regex.compile(rf"{_WORD}|{_POSSESSIVE}(?!')|\S", regex.V1)
_BREAK = re.compile(r"\n\s*\n")
_IS_WORD = r"[\p{L}\p{N}]"
_MARK_START = re.compile(r" (?:[^\w\s]|_)")
_MOST_RUNS = 500_000
_PART_OF_A_WORD = regex.compile(rf"{_LETTER}\*|\*{_LETTER}", regex.V1)
_SEPARATOR = regex.compile(r"(?<!\d),|,(?!\d)|，")


class WordsAndMarks(Tokenizer):
    """As in Google's counts, each mark and a possessive are tokens. So is a Chinese character."""

    def __init__(self) -> None:
        self._known = _TokenCache()

    def tokenize(self, text: str) -> list[Token]:
        return [Token(match[0], *match.span()) for match in _TOKEN.finditer(text)]

    def spaced(self, texts: Sequence[str]) -> Sequence[str]:
        return [" ".join(map(self._known.__getitem__, text.split())) for text in texts]


class _TokenCache(dict[str, str]):
    """The tokens of each run of characters between spaces. A look-up is quicker than a regex."""

    def __missing__(self, run: str) -> str:
        spaced = " ".join(_TOKEN.findall(run))
        if len(run) < 30 and len(self) < _MOST_RUNS:
            self[run] = spaced
        return spaced


def normal_form(text: str, match_case: bool) -> str:
    text = unicodedata.normalize("NFC", text.replace("’", "'").replace("\u00ad", ""))
    return text if match_case else text.lower()


class Pattern:
    """A phrase as the user typed it, in which each `*` stands for one word."""

    def __init__(self, text: str, tokenizer: Tokenizer, match_case: bool) -> None:
        self.text = text = text.replace("＊", ANY)
        if _PART_OF_A_WORD.search(text):
            log.warning("In %s, * stands for a whole word, and not for some letters.", quote(text))
        pieces = tokens_between_gaps(tokenizer, normal_form(text, match_case).split(ANY))
        self.tokens = [token for piece in pieces for token in (ANY, *piece)][1:]
        if not 1 <= len(self.tokens) <= MAX_TOKENS:
            raise RescorerError(
                f"{quote(text)} has {len(self.tokens)} tokens. Give a phrase of 1 to {MAX_TOKENS}, "
                "such as 'war on *'."
            )
        parts = (rf"({_IS_WORD}\S*)" if t == ANY else regex.escape(t) for t in self.tokens)
        self._phrase = regex.compile(f" {' '.join(parts)} ")

    def fillers_in(self, spaced: str) -> Iterable[tuple[str, ...]]:
        """List the words that fill the wildcards, for each match in a text from `spaced_text`."""
        found = self._phrase.findall(spaced, overlapped=True)
        if self._phrase.groups == 0:
            return [()] * len(found)
        return zip(found) if self._phrase.groups == 1 else found  # One group gives no tuples.

    def filled(self, fillers: Sequence[str]) -> str:
        """Return the phrase that has these words for the wildcards."""
        phrase, *pieces = self.text.split(ANY)
        for filler, piece in zip(fillers, pieces, strict=True):
            space = "" if piece.startswith(("'", "’")) else " "
            phrase += f" {filler}{space}{piece}"
        return as_prose(phrase.split()) if fillers else phrase


def parsed_patterns(texts: Sequence[str], tokenizer: Tokenizer, match_case: bool) -> list[Pattern]:
    """As in Google's Ngram Viewer, commas also divide one text into several patterns."""
    phrases = [" ".join(p.split()) for t in as_texts("trends", texts) for p in _SEPARATOR.split(t)]
    if not 1 <= len(distinct := [*dict.fromkeys(filter(None, phrases))]) <= MAX_PATTERNS:
        raise RescorerError(f"Give 1 to {MAX_PATTERNS} phrases, such as 'war on *'.")
    return [Pattern(phrase, tokenizer, match_case) for phrase in distinct]


def spaced_text(text: str, tokenizer: Tokenizer, match_case: bool) -> str:
    """Return a text's tokens, each between single spaces. Line feeds keep paragraphs apart."""
    paragraphs = tokenizer.spaced(_BREAK.split(normal_form(text, match_case)))
    return "\n".join(f" {' '.join(paragraph.split())} " for paragraph in paragraphs)


def count_words(spaced: str) -> int:
    return len(spaced.split()) - len(_MARK_START.findall(spaced))
