"""The comments of any language that pygments lexes.

Lexing is too slow for every file of a repository. So a lexer is only asked, once, which of the
usual markers start a comment, and a regular expression then finds those. Before a fix, the lexer
confirms that the word is in a comment.
"""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cache, cached_property
from typing import Any

from rescorer.io.cache import KeyValueCache
from rescorer.plugins.contracts.markup import Markup, Passage
from rescorer.runtime.keys import cache_key
from rescorer_plugins.spelling.markup.comments import BLOCK_ENDS, comment_passages

# These modules of pygments lex documents, templates, sessions and data, which have no comments.
_NOT_PROGRAMS = frozenset("console diff html markup special templates textfmts typst".split())
_LINE_MARKERS = "#", "//", "--", ";", "%", "!", "'", '"', "REM ", "dnl "
# Where several languages share an extension, these are the likeliest in a repository.
_PREFERRED = {".m": "objective-c", ".pl": "perl", ".r": "r", ".sql": "sql", ".v": "verilog"}
_MORE_NAMES = {
    "bash": (".env", ".env.*", "*.env"),
    "docker": ("Containerfile", "Dockerfile.*", "Earthfile"),
    "kotlin": ("*.gradle.kts",),
    "ruby": ("*.ru", "*.podspec", "Fastfile", "Brewfile"),
    "xml": ("*.csproj", "*.props", "*.targets", "*.xaml", "*.plist", "*.resx"),
}
# Each alternative starts with a plain character, which lets `re` skip quickly to the next of those.
# An escaped quotation mark opens no string. Trying each would take quadratic time.
_STRING = (
    r"""\"\"\"(?s:.*?)"{3}|'''(?s:.*?)'{3}"""
    r"""|"(?<!\\")(?>[^"\\\n]++|\\.)*+"|'(?<!\\')(?>[^'\\\n]++|\\.)*+'"""
)
_WORDS = "some plain words"
_KEYWORDS = frozenset(
    """
    and as case class const def do else elsif end extends final fn for from fun func function if
    import in is let namespace new not or override private protected public require return static
    then unless use using val var void when where while yield
    """.split()
)


class LexedProgram(Markup):
    is_program = True

    def __init__(self, name: str) -> None:
        self.name = name

    @cached_property
    def _lexer(self) -> Any:
        from pygments.lexers import get_lexer_by_name

        return get_lexer_by_name(self.name)

    @cached_property
    def _token(self) -> re.Pattern[str]:
        """Matches a comment, which ends in an empty group, or a string, to pass it over."""
        markers = self._markers()
        blocks = [
            f"{re.escape(opener)}(?s:.*?)(?:{re.escape(closer)}|\\Z)"
            for opener, closer in BLOCK_ENDS.items()
            if opener in markers
        ]
        # A marker such as `#` or `%` is an operator where it touches the code before it, and a
        # quotation mark opens a string anywhere but at the start of a line.
        lines = [
            rf"{re.escape(marker)}(?<!{before}{re.escape(marker)}).*"
            for marker in _LINE_MARKERS
            if marker in markers
            for before in ["." if marker == '"' else r"[^\s;]"]
        ]
        return re.compile("|".join([*(f"{comment}()" for comment in blocks + lines), _STRING]))

    def _markers(self) -> list[str]:
        """List the markers that start a comment. They are cached, since a lexer is slow to make."""
        from pygments import __version__

        samples = {opener: f"{opener}\n{_WORDS}\n{closer}" for opener, closer in BLOCK_ENDS.items()}
        samples |= {marker: f"{marker} {_WORDS}" for marker in _LINE_MARKERS}
        kept = KeyValueCache("comments.sqlite", quiet=True)
        key = cache_key(__version__, self.name, samples).encode()
        if (markers := kept.get([key]).get(key)) is None:
            markers = "\n".join(m for m, text in samples.items() if self._is_comment(text)).encode()
            kept.put({key: markers})
        return markers.decode().split("\n")

    def _is_comment(self, sample: str) -> bool:
        sample = f"<?php\n{sample}\n" if self.name == "php" else f"{sample}\n"
        return self.confirmed(sample, [sample.index("plain")])[0]

    def passages(self, document: str) -> Iterator[Passage]:
        comments = (each.span() for each in self._token.finditer(document) if each.lastindex)
        closed = (span for span in comments if _is_closed(document, *span))
        return comment_passages(document, closed, _KEYWORDS.__contains__)

    def source_code(self, document: str) -> str:
        return self._token.sub(lambda found: " " if found.lastindex else found[0], document)

    def confirmed(self, document: str, offsets: Sequence[int]) -> list[bool]:
        from pygments.token import Comment, String

        in_comments, waiting = set(), sorted(offsets, reverse=True)
        # Some lexers nest others and give wrong offsets for those, so the lengths are added up.
        end = 0
        for _, kind, text in self._lexer.get_tokens_unprocessed(document + "\n"):
            end += len(text)
            is_directive = kind in (Comment.Preproc, Comment.PreprocFile, Comment.Hashbang)
            is_comment = kind in String.Doc or (kind in Comment and not is_directive)
            while waiting and waiting[-1] < end:
                offset = waiting.pop()
                if is_comment and document.startswith(text.rstrip(), end - len(text)):
                    in_comments.add(offset)
            if not waiting:
                break
        return [offset in in_comments for offset in offsets]


def _is_closed(document: str, start: int, end: int) -> bool:
    """A block comment that runs to the end of the file was most likely no comment."""
    opener = next((each for each in BLOCK_ENDS if document.startswith(each, start)), None)
    return not opener or end < len(document) or document.endswith(BLOCK_ENDS[opener])


@cache
def lexed_as(language: str) -> LexedProgram | None:
    """Return the markup of a language that pygments knows by this name, such as `ruby`."""
    names = (aliases[0] for aliases, _ in _lexers() if language in aliases)
    return _program(name) if (name := next(names, None)) else None


def lexed_by_name(file_name: str) -> LexedProgram | None:
    by_suffix, by_pattern = _index()
    suffix = file_name[file_name.rfind(".") :] if "." in file_name else ""
    found = by_pattern.match(file_name)
    name = _pattern_owners()[found.lastindex - 1] if found and found.lastindex else None
    name = name or by_suffix.get(suffix) or by_suffix.get(suffix.lower())
    return _program(name) if name else None


_program = cache(LexedProgram)


@cache
def _lexers() -> list[tuple[tuple[str, ...], tuple[str, ...]]]:
    """List the aliases and the patterns of file names of each lexer of programs."""
    from pygments.lexers import LEXERS

    return [
        (aliases, names + _MORE_NAMES.get(aliases[0], ()))
        for module, _, aliases, names, _ in LEXERS.values()
        if aliases and (module.rpartition(".")[2] not in _NOT_PROGRAMS or aliases[0] == "xml")
    ]


def _is_suffix(pattern: str) -> bool:
    return bool(re.fullmatch(r"\*\.[\w+-]+", pattern))


@cache
def _pattern_owners() -> list[str]:
    return [aliases[0] for aliases, names in _lexers() for name in names if not _is_suffix(name)]


@cache
def _index() -> tuple[dict[str, str], re.Pattern[str]]:
    """Map each plain extension to its language, and join the other patterns as numbered groups."""
    named = [(name, aliases[0]) for aliases, names in _lexers() for name in names]
    by_suffix = {name[1:]: language for name, language in reversed(named) if _is_suffix(name)}
    others = (f"({translate(name)})" for name, _ in named if not _is_suffix(name))
    return by_suffix | _PREFERRED, re.compile("|".join(others))


@cache
def lexed_suffixes() -> frozenset[str]:
    """Return the extensions of all that pygments lexes, documents included, but for .txt."""
    from pygments.lexers import LEXERS

    names = (name for *_, names, _ in LEXERS.values() for name in names)
    return frozenset(name[1:] for name in names if _is_suffix(name)) - {".txt"}
