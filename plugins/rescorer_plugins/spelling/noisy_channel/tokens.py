"""Cuts text into words, punctuation marks, and tokens such as URLs that must be left alone."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import regex

from rescorer.runtime.arrays import Array, starts_of
from rescorer.text.sentences import sentence_spans
from rescorer_plugins.spelling.correction.contracts import TEXT_BREAK
from rescorer_plugins.spelling.splicing import spliced

APOSTROPHES = "'’‘´"
END_MARKS, CUTTING_MARKS = ".!?…", ",;:()[]—–|"
_INVISIBLE = "\u00ad\u200b\u2060"  # These only say where a line may break.
# A format character does not cut a word in two. Between tokens, it is passed over like a space.
_LETTERS = r"(?>[\p{L}\p{M}]++|\p{Cf}++(?=\p{L}))*+"
# A backtick stands for an apostrophe only where it cannot be opening some code.
_APOSTROPHE = rf"(?:[{APOSTROPHES}]|(?<=n)`(?=t\b)|`(?=(?:[sdm]|ll|re|ve)\b(?![^`\n]*`)))"
_WORD = rf"\p{{L}}{_LETTERS}(?>{_APOSTROPHE}[\p{{L}}\p{{M}}]++)*+"
_TAG = (
    r"</?(?:[abipu]|br|d[dt]|div|em|h[1-6]|li|[ou]l|span|strong|t[dhr]|title)"
    r"(?:\s[^<>\n]{0,500}+)?/?>"
)
_CODE = (
    r"``[^`\n]{1,200}+``|`[^`\n]{1,200}+`|<code>[^<\n]{0,200}+</code>"
    r"|(?<=\])\([^\s()]{1,2000}+\)"
)
# Two words with a slash between them, as in and/or, are not taken for a path.
_TWO_WORDS = r"""[("“]?\p{L}{2,}+/\p{L}{2,}+[)"”,;:.!?]*+(?!\S)"""
# A run between spaces that contains this pattern is a number, an address, a path or code.
_TECHNICAL = r"[\d@\\/=#$%^~|+<>{}&`]|[^\W_](?:_|[.:]++\w|[(\[*]\w|\(\)|\[\])"
_IN_RUN = rf"(?:[^\s`<\]]|\](?!\()|(?!{_TAG}|<code>)<)"
_TECHNICAL_RUN = (
    rf"(?<!\S(?<!>))(?!{_TWO_WORDS})"
    rf"(?=[(\"']?(?:--?|\.|__)\w|{_IN_RUN}*?(?!{_TAG}|<code>)(?:{_TECHNICAL})(?<!`))"
    rf"(?>[^\s`<]|(?!{_TAG})<)++"
)
_TOKEN = regex.compile(
    rf"((?<!\S)[a-z]++(?!\S)|{_CODE}|{_TAG}|{_TECHNICAL_RUN}|{_WORD}|[^\s\p{{Cf}}])"
)
_PLAIN = str.maketrans(dict.fromkeys(APOSTROPHES + "`", "'") | dict.fromkeys(_INVISIBLE, ""))
_IS_TAG = regex.compile(_TAG)
_IS_WORD = regex.compile(_WORD)
_OTHER, _SPACE, _LINE, _PARAGRAPH = range(4)
_MOST_TOKENS = 300  # A longer sentence is searched in parts.


@dataclass
class Tokens:
    """The tokens of a text, as arrays with an element for each token unless stated otherwise."""

    texts: list[str]
    """The distinct tokens."""
    types: Array
    """The index of each token in `texts`."""
    spans: Array
    """The start and end offsets of each token."""
    spaced: Array
    """Whether just one space comes before each token."""
    breaks: Array
    """Whether a line break comes before each token."""
    sentences: Array
    """The first token of each sentence, and then the number of tokens."""
    paragraphs: Array
    """The number of the paragraph that each token is in."""
    owners: Array
    """The number of the text that each token is in, where several are joined."""


def tokenize(text: str, missing_spaces: Sequence[int] = ()) -> Tokens:
    """Cut up a text, as if it had a space at each of the sorted offsets `missing_spaces`."""
    if missing_spaces:
        tokens = tokenize(spliced(text, ((at, at, " ") for at in missing_spaces)))
        added = np.add(missing_spaces, np.arange(len(missing_spaces)))
        return replace(tokens, spans=tokens.spans - np.searchsorted(added, tokens.spans))
    pieces = _TOKEN.split(text)  # Gaps and tokens alternate, with a gap at either end.
    token_texts, gap_texts = pieces[1::2], pieces[:-1:2]
    spans = starts_of(np.fromiter(map(len, pieces), np.int64))[1:-1].reshape(-1, 2)
    numbers = {token: n for n, token in enumerate(dict.fromkeys(token_texts))}
    types = np.fromiter(map(numbers.__getitem__, token_texts), np.int64)
    gaps = np.fromiter(map(_gap, gap_texts), np.int8)
    owners = np.cumsum(types == numbers.get(TEXT_BREAK, -1))

    firsts = np.searchsorted(spans[:, 0], [start for start, _ in sentence_spans(text)])
    firsts = np.append(firsts, _unwrapped_line_starts(gaps, owners, firsts))
    sentences = _sentence_bounds(firsts, len(types))
    spaced, breaks, paragraphs = gaps == _SPACE, gaps >= _LINE, np.cumsum(gaps == _PARAGRAPH)
    return Tokens([*numbers], types, spans, spaced, breaks, sentences, paragraphs, owners)


def _unwrapped_line_starts(gaps: Array, owners: Array, sentence_starts: Array) -> Array:
    """Return the tokens that start a line, in those texts that have one sentence a line.

    A text is taken to be such if it has several line breaks, and most of them end a sentence.
    """
    lines = np.flatnonzero(gaps == _LINE)
    breaks = np.bincount(owners[lines])
    breaks_between_sentences = np.bincount(owners[lines], np.isin(lines, sentence_starts))
    is_unwrapped = (breaks > 1) & (breaks_between_sentences > breaks / 2)
    return lines[is_unwrapped[owners[lines]]]


def _sentence_bounds(firsts: Array, count: int) -> Array:
    """Sort the first tokens of the sentences, add `count` at the end, and cut up long sentences."""
    firsts = np.union1d(firsts, [0, count]).astype(np.int64)
    places = np.arange(count + 1)
    place_in_sentence = places - firsts[np.searchsorted(firsts, places, "right") - 1]
    return places[place_in_sentence % _MOST_TOKENS == 0]


@lru_cache(256)
def _gap(space: str) -> int:
    """Classify the white space between two tokens."""
    return _SPACE if space == " " else (_OTHER, _LINE, _PARAGRAPH)[min(space.count("\n"), 2)]


def is_word(text: str) -> bool:
    return text.isalpha() or bool(_IS_WORD.fullmatch(text))


def is_mark(text: str) -> bool:
    """Say whether a token is a punctuation mark, or an HTML tag, which is passed over like one."""
    return not text.isalnum() if len(text) == 1 else bool(_IS_TAG.fullmatch(text))


def words_in(text: str) -> list[str]:
    return _IS_WORD.findall(text)


def folded(word: str) -> str:
    """Return a word as the lexicon has it: in lower case and NFC, with plain apostrophes."""
    if word.isascii():
        return word.lower().replace("`", "'")
    return unicodedata.normalize("NFC", word.lower().translate(_PLAIN))
