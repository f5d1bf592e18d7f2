"""Reads the n-gram exports of Google Books. docs/trends.md shows their lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from rescorer.errors import RescorerError, at, quote
from rescorer.io.lines import read_chunks
from rescorer.io.source import Source
from rescorer.io.streams import FilePath, name_of
from rescorer_plugins.trends.documents import head_of
from rescorer_plugins.trends.patterns import ANY, Pattern, WordsAndMarks
from rescorer_plugins.trends.tally import PhraseTally

_FIGURES_2012, _FIGURES_2020 = r"\d{1,4}\t\d+\t\d+", r"\d{1,4},\d+,\d+"
_FIGURES = re.compile(rf"{_FIGURES_2012}|{_FIGURES_2020}(?:\t{_FIGURES_2020})*")
_TOTAL = re.compile(r"(\d{1,4}),(\d+),\d+,\d+")
_START = re.compile(
    rf"\s*(?P<totals>{_TOTAL.pattern}\s)"
    rf"|\s*[^\t\n]+\t(?:(?P<of_2012>{_FIGURES_2012}\r?\n)|(?P<of_2020>{_FIGURES_2020}\s))"
)
# A word with a part of speech, such as war_NOUN, is also listed without it.
_FILLER = r"([\p{L}\p{N}][^\s_]*)"
# Google cuts they're into "they 're" and l'eau into "l' eau", but leaves o'clock whole.
_APOSTROPHE = " ?['’] ?"
# It also writes out negations, so that don't is "do not".
_NEGATION = re.compile(r"\b(?:(\w+)n['’]t|(can)not)\b", re.IGNORECASE)
_IRREGULAR_VERBS = {"ca": "can", "wo": "will", "sha": "shall"}


def kind_of(path: FilePath, encoding: str) -> str | None:
    """Return "2012", "2020" or "totals" for a file of an export, and None for any other."""
    start = _START.match(head_of(path, encoding))
    return start and str(start.lastgroup).removeprefix("of_")


def count_export(path: FilePath, encoding: str, match_case: bool, tally: PhraseTally) -> None:
    """Add a file of n-grams, or one of totals, to the tally."""
    if kind_of(path, encoding) == "totals":
        _read_totals(path, encoding, tally)
        return
    searches = {pattern: _search(pattern, match_case) for pattern in tally.matches}
    for chunk in read_chunks(path, encoding):
        text = f"\n{chunk.text}"
        for pattern, search in searches.items():
            for match in search.finditer(text):
                ngram, *fillers, figures = match.groups()
                if not _FIGURES.fullmatch(figures := figures.strip()):
                    line = chunk.first_line + text.count("\n", 0, match.start())
                    raise _damaged(at(name_of(path), line), figures)
                key = tuple(word if match_case else word.lower() for word in fillers)
                for year, count in _by_year(figures):
                    tally.matches[pattern][year][key] += count
                    tally.lengths[pattern][ngram.count(" ") + 1] += count


def _search(pattern: Pattern, match_case: bool) -> "regex.Pattern[str]":
    """Match the lines of a pattern. Google may or may not have cut it at a mark, or in Chinese."""
    parts = [_forms(pattern.tokens[0])]
    for previous, token in pairwise(pattern.tokens):
        is_apart = ANY in (previous, token) or _are_spaced(previous, token)
        parts += [" " if is_apart else " ?", _forms(token)]
    return regex.compile(rf"\n({''.join(parts)})\t(.*)", 0 if match_case else regex.IGNORECASE)


def _forms(token: str) -> str:
    """Match a token as it was typed, and as Google writes it."""
    if token == ANY:
        return _FILLER
    forms = (
        _APOSTROPHE.join(map(regex.escape, form.split("'")))
        for form in dict.fromkeys([token, written_out(token)])
    )
    return f"(?:{'|'.join(forms)})"


def written_out(phrase: str) -> str:
    """Write each negation of a phrase in full, as the exports do."""

    def in_full(negation: re.Match[str]) -> str:
        verb = negation[1] or negation[2]
        verb = verb[0] + _IRREGULAR_VERBS.get(verb.lower(), verb)[1:]
        return f"{verb} not".upper() if negation[0].isupper() else f"{verb} not"

    return _NEGATION.sub(in_full, phrase)


def _are_spaced(first: str, second: str) -> bool:
    """Say whether two tokens would be one without a space between them."""
    return len(WordsAndMarks().tokenize(first + second)) == 1


def _by_year(figures: str) -> Iterator[tuple[int, int]]:
    """Both forms have a year, its count of matches, and its count of books, one or more times."""
    numbers: Sequence[str] = re.split("[\t,]", figures)
    return zip(map(int, numbers[::3]), map(int, numbers[1::3]), strict=True)


def _read_totals(path: FilePath, encoding: str, tally: PhraseTally) -> None:
    """The exports of 2020 have totals for each length, in files named as totalcounts-2 is."""
    named = re.search(r"totalcounts-([1-5])(?!\d)", name_of(path))
    if (length := int(named[1]) if named else 1) in tally.totals:
        raise RescorerError(f"{name_of(path)}: other totals came before. Give those of one export.")
    for where, line in Source(path, encoding=encoding).lines():
        for entry in line.split():
            if not (total := _TOTAL.fullmatch(entry)):
                raise _damaged(where, entry)
            tally.totals[length][int(total[1])] = int(total[2])


def _damaged(where: str, figures: str) -> RescorerError:
    return RescorerError(
        f"{where}: {quote(figures)} is not as in Google's exports of 2012 or 2020. "
        "Download the file again."
    )
