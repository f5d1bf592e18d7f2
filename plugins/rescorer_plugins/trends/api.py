"""The frequency of phrases over time. See docs/trends.md."""

import os
from collections.abc import Iterable, Sequence
from numbers import Integral

from rescorer.errors import RescorerError, check_count, check_type, quote
from rescorer.io.lines import DEFAULT_ENCODING, check_encoding
from rescorer.io.streams import FilePath
from rescorer.plugins.contracts import Tokenizer
from rescorer.plugins.specs import Spec
from rescorer.runtime.notes import log
from rescorer_plugins.trends.counting import count
from rescorer_plugins.trends.documents import EARLIEST_LIKELY
from rescorer_plugins.trends.patterns import WordsAndMarks, parsed_patterns
from rescorer_plugins.trends.series import Trends, series_of
from rescorer_plugins.trends.tally import PhraseTally

_MOST_FILLERS, _MOST_SMOOTHING, _LAST_YEAR, _MOST_NAMED = 1_000, 100, 9_999, 10


def trends(
    patterns: str | Sequence[str],
    corpus: FilePath | Iterable[FilePath],
    *,
    start: int = 0,
    end: int = _LAST_YEAR,
    smoothing: int = 0,
    top: int = 10,
    match_case: bool = False,
    tokenizer: Spec | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Trends:
    """Count phrases by year, from `start` to `end`. A `*` is expanded to its `top` fillers."""
    for name, number in {"start": start, "end": end, "smoothing": smoothing, "top": top}.items():
        check_type(name, number, Integral, "a whole number")
    check_count("--top", top, _MOST_FILLERS)
    if not 0 <= smoothing <= _MOST_SMOOTHING:
        raise RescorerError(f"--smoothing is {smoothing}. Choose 0 to {_MOST_SMOOTHING} years.")
    check_encoding(encoding)
    check_type("corpus", corpus, os.PathLike | Iterable, "the paths of files or folders")
    paths = [corpus] if isinstance(corpus, str | os.PathLike) else [*corpus]
    splitter = _tokenizer(tokenizer)
    texts = [patterns] if isinstance(patterns, str) else patterns
    parsed = parsed_patterns(texts, splitter, match_case)
    tally = count(parsed, paths, splitter, match_case, encoding)
    found = series_of(tally, range(start, end + 1), top, smoothing)
    if tally.undated:
        names = "; ".join(tally.undated[:_MOST_NAMED])
        if len(tally.undated) > _MOST_NAMED:
            names += f" and {len(tally.undated) - _MOST_NAMED:,} more"
        log.warning("These have no date, and are counted apart: %s.", names)
    if not any(found.counts.values()):
        raise RescorerError(f"{', '.join(map(str, paths))}: {_why_empty(tally, start, end)}")
    if not tally.totals:
        log.warning(
            "Without the export's file of totals, there are only counts. Add it to --corpus."
        )
    _warn_of_surprises(found, tally.is_of_exports)
    return found


def _warn_of_surprises(found: Trends, is_of_exports: bool) -> None:
    for phrase, other in found.counted_with.items():
        log.warning("Google counts %s and %s as one phrase.", quote(phrase), quote(other))
    for phrase, counts in found.counts.items():
        if any(counts.values()):
            continue
        hint = " Are the files for its length and first letters there?" if is_of_exports else ""
        if is_of_exports and {"'", "’"} & {*phrase}:
            hint += " Google counts an ending such as 're or 's as a word."
        log.warning("%s does not occur.%s", quote(phrase), hint)
    if not is_of_exports and (first := min(found.totals)) < EARLIEST_LIKELY:
        log.warning("Some text is dated %d. Check that this number is meant as a year.", first)


def _tokenizer(spec: Spec | None) -> Tokenizer:
    if spec is None:
        return WordsAndMarks()
    from rescorer.ngram.tokenization import choose_tokenizer

    return choose_tokenizer(spec).create()


def _why_empty(tally: PhraseTally, start: int, end: int) -> str:
    """Say why there is no year to show."""
    if (start, end) != (0, _LAST_YEAR):
        return "no text is from those years. Widen --start and --end."
    if tally.undated:
        return (
            "no text has a date. Start each file's name with its year, or give each record a date."
        )
    return "no text, or no n-gram that fits. Check the path."
