"""Tells the form of a file from its first lines, and refuses those that are no transcripts."""

import re
from collections.abc import Sequence
from itertools import pairwise

from rescorer.errors import RescorerError
from rescorer.io.source import Source
from rescorer.io.streams import uncompressed
from rescorer.text import scripts
from rescorer.transcripts.lines import KaldiText, PlainLines, TextForm, TrnLines
from rescorer.transcripts.nist import Ctm, Stm
from rescorer.transcripts.subtitles import TIMING, SubRip, TimedLines, WebVtt
from rescorer.transcripts.tables import ID_NAMES, TextTable

FORMS = "plain lines, Kaldi's text, trn, CTM, STM, SRT, WebVTT, a table, or a recogniser's JSON"

_JSON = re.compile(r'\s*(\[\s*)*\{\s*["}]|\s*\[\s*(\]\s*\Z|"[^\n]*"\s*[],]|\[[^\]\n]*,)')
_OTHER_FILES = {
    r"\A\s*<(\?xml|(?i:!doctype|html|tt|sami|transcript|timedtext|refset|tstset)[\s>])": (
        "XML or HTML, such as TTML"
    ),
    r"^\[(Script Info|Events)\]$": "subtitles in ASS or SSA",
    r"\A\s*(\d+:\d\d:\d\d\.\d+,\d+:\d\d|\{\d+\}\{\d+\}|Scenarist_SCC)": (
        "subtitles in SBV, MicroDVD or SCC"
    ),
    r"^\[\d\d:\d\d\.\d\d\].*\n\[\d\d:\d\d\.\d\d\]": "lyrics in LRC",
    r"\A\s*(\[?\d+:\d\d[\d:.,]*\]?\s(.*\n){1,3}?){4}": "text among times, in an unknown form",
    r'\A\s*File type = "ooTextFile': "a TextGrid of Praat",
    r"\A\s*(SPEAKER|SPKR-INFO|LEXEME) \S+ \S+ .*<NA>": "RTTM",
    r"\A\s*\{\\rtf": "a document in RTF",
    r"\A\s*(\[\s*)?\{\s*'[^'\n]*':": "a Python value as it is printed, and not JSON",
    r'\A\s*(```|//).*\n\s*(\[\s*)?\{\s*"': "JSON with a comment or a code fence above it",
    r"^\\data\\$": "a language model",
    r"^[IJ]=\d+\s+\w+=|\A\s*.*\n\d+\s+\d+(\s+\S+){1,2}\s+[-\d.e]+,[-\d.e]+(,\S*)?\s*$": "a lattice",
    r"\A\s*\d+ ?\|\|\| |^H-\d+\t-?\d": "a file of candidate lists",
    r"\A\s*version https://git-lfs": "a pointer of Git LFS",
}
_NEVER_LINES = ".json .jsonl .srt .vtt .xml .ttml .dfxp .ass .ssa .eaf .lat .slf .nbest".split()
_KALDI_HEADER = re.compile(rf"({ID_NAMES}) +(text|transcript)", re.IGNORECASE)
# A first word with these is an amount, or a whole sentence in Chinese, even if it has a digit.
_IN_PROSE = re.compile(
    rf"[$€£%]|\d,\d|{scripts.UNSPACED}{{4}}|\d{scripts.UNSPACED}|[,.!?]$|^[\[<]"
    r"|^\d+(st|nd|rd|th|'?s|\.\d+)$"
)
# One line is little evidence, since a sentence may start with Q3 or COVID-19.
_SURE_ID = re.compile(
    r"_|/.*\.|[a-z]{2}.*\d{3}|\d{3}.*\d{5}|^(u|utt|id|rec|call|seg)[a-z]*-?\d", re.I
)


def is_json(source: Source) -> bool:
    return bool(_JSON.match(source.head))


def text_form(source: Source, is_reference: bool, expected: object = None) -> TextForm:
    """Choose the form of a file that is not JSON. `expected` is an id that it should have."""
    name, suffix = source.name, uncompressed(source.path).suffix.lower()
    sample = [line for line in source.sample if not line.startswith(";;")]
    if source.head.lstrip().startswith("WEBVTT"):
        return WebVtt(name)
    if any(map(TIMING.fullmatch, sample[:10])) or (not sample and suffix in (".srt", ".vtt")):
        return WebVtt(name) if suffix == ".vtt" else SubRip(name)
    if any(map(TimedLines.pattern.fullmatch, sample[:3])):
        return TimedLines(name)
    for pattern, kind in _OTHER_FILES.items():
        if re.search(pattern, source.head[:20_000], re.MULTILINE):
            raise RescorerError(f"{name}: this is {kind}. Give {FORMS}.")
    if sample and suffix in _NEVER_LINES:
        raise RescorerError(
            f"{name}: the file is named {suffix}, but its form is not recognised. Give {FORMS}."
        )
    for form in Ctm, Stm:
        matches = [match for match in map(form.pattern.fullmatch, sample) if match]
        is_named = f".{form.name}" in map(str.lower, source.path.suffixes)
        if 2 * len(matches) > len(sample) and (is_named or _are_timed(matches)):
            return form(name)
    if table := TextTable.with_header(name, source.head, is_reference, suffix in (".csv", ".tsv")):
        return table
    chosen = _line_form(name, sample, expected)
    if sample and isinstance(chosen, PlainLines | KaldiText) and suffix in (".ctm", ".stm"):
        return Ctm(name) if suffix == ".ctm" else Stm(name)  # It will name the line at fault.
    if sample and isinstance(chosen, PlainLines | KaldiText) and suffix in (".csv", ".tsv"):
        if isinstance(chosen, KaldiText) and "\t" in source.head:
            return TextTable(name, "\t")
        raise RescorerError(f"{name}: no header with the columns id and text. Add one.")
    return chosen


def _are_timed(lines: Sequence[re.Match[str]]) -> bool:
    """Whole numbers may be those of a plain text, unless the lines repeat a recording."""
    recordings = {line.group("file", "channel") for line in lines}
    if 2 * len(recordings) <= len(lines) and not lines[0]["file"].isdecimal():
        return True
    return any(re.search(r"\.|,(?!\d{3}$)|^0,", line["start"]) for line in lines)


def _line_form(name: str, sample: Sequence[str], expected: object) -> TextForm:
    if sample and _KALDI_HEADER.fullmatch(sample[0]):
        return KaldiText(name, has_header=True)
    ids = [match["id"] for match in map(TrnLines.pattern.fullmatch, sample) if match]
    if 2 * len(ids) > len(sample) and _are_ids(ids, expected, is_marked=True):
        return TrnLines(name)
    for delimiter, cell in (
        ("|", r"([^\s|]+) ?\|"),
        (",", r'"?([^\s,"]+)"?,(?![\s\d])'),
        (";", r'"?([^\s;"]+)"?;(?!\s)'),
    ):
        ids = [match[1] for line in sample if (match := re.match(cell, line))]
        are_ids = delimiter == "|" or _are_ids(ids, expected, is_marked=True)
        if 2 * len(ids) > len(sample) and are_ids:
            return TextTable(name, delimiter)
    if sample and all(re.match(r"\d+\.\d+\t\d+\.\d+\t", line) for line in sample):
        return TextTable(name, "\t", names=("start", "end", "text"))  # Audacity's labels.
    first_words = [line.split(maxsplit=1)[0] for line in sample]
    return KaldiText(name) if _are_ids(first_words, expected) else PlainLines(name)


def may_be_id(word: str) -> bool:
    return bool(re.search(r"[\d_-]", word)) and not _IN_PROSE.search(word)


def _are_ids(words: Sequence[str], expected: object, is_marked: bool = False) -> bool:
    """Guess whether these words, one from each of the first lines, are ids and not text.

    A sentence can start with a number, so numbers are ids only if the `expected` id is among them.
    If that id is not itself a string, the numbers must also count up by one. Words are `is_marked`
    if more than a space sets them off from the text.
    """
    if not words or 2 * len({*words}) < len(words):  # Ids are seldom repeated.
        return False
    if all(word.isdecimal() and len(word) < 20 for word in words):
        counting = len(words) > 1 and all(int(b) == int(a) + 1 for a, b in pairwise(words))
        return expected in words or (counting and str(expected) in words)
    is_name = isinstance(expected, str) and not expected.isdecimal()
    if is_name and len({*words}) == len(words) and str(expected).lower() in map(str.lower, words):
        return True
    if not all(re.search(r"\d", word) and not _IN_PROSE.search(word) for word in words):
        return False
    return len(words) > 1 or is_marked or bool(_SURE_ID.search(words[0]))
