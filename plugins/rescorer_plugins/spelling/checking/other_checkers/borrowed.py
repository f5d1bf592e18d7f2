"""What the checkers' settings have in common."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any, NamedTuple

from rescorer.errors import RescorerError
from rescorer.io.streams import reading

Table = Mapping[str, Any]
Files = Callable[[str], bool]
"""A test of an absolute path, which ends in a slash for a folder."""

_COMMENT = re.compile(r"#.*")
# These are the extensions that typos and cspell give a kind of file, beyond those of pygments.
_MORE_EXTENSIONS = {
    "asciidoc": "adoc asc",
    "c": "h",
    "cpp": "h inl",
    "javascriptreact": "jsx",
    "js": "jsx vue",
    "jupyter": "ipynb",
    "latex": "ltx",
    "md": "mdx mdown mdwn mkd mkdn",
    "plaintext": "txt",
    "shellscript": "sh bash zsh ksh",
    "tex": "bib cls dtx ins ltx sty",
    "text": "txt",
    "ts": "tsx mts cts",
    "typescript": "mts cts",
    "typescriptreact": "tsx",
}


class Regex(NamedTuple):
    """A regular expression, in the syntax of the module `regex`."""

    source: str
    by_line: bool = False


class Unmatchable(RescorerError):
    """A pattern is not valid here, or costs too much."""


class Borrowed(NamedTuple):
    """What one section of another checker's settings says."""

    words: tuple[str, ...] = ()
    word_files: tuple[Path, ...] = ()
    skips: Files = lambda place: False
    may_skip: Files = lambda place: False
    """The files that it may have meant to skip, which are checked and never fixed."""
    obeys_ignore_files: bool = False
    """Whether the files named .ignore apply too."""
    covers: Files = lambda place: True
    """The files that the fields below apply to."""
    ignored: tuple[Regex, ...] = ()
    """Stretches of text to pass over."""
    included: tuple[Regex, ...] = ()
    """If there are any, the only stretches to check."""
    ignored_words: tuple[Regex, ...] = ()
    """Patterns to search each word and identifier for."""
    line_files: tuple[Path, ...] = ()
    """Files of whole lines to pass over."""

    def all_words(self) -> Iterator[str]:
        """Yield the listed words, without cspell's marks. Its forbidden words are left out."""
        texts = (_COMMENT.sub("", text_of(path)) for path in self.word_files)
        words = (*self.words, *(word for text in texts for word in text.split()))
        return (word.strip("*+~") for word in words if not word.startswith("!"))


def text_of(path: Path) -> str:
    with reading(path) as stream:
        return stream.read().decode("utf-8-sig", "replace")


def existing(folder: Path, names: Iterable[str]) -> tuple[Path, ...]:
    return tuple(path for name in names if (path := folder / name).is_file())


def table_at(content: Table, keys: str) -> Any:
    """Follow dotted keys. A table that is missing is empty."""
    return reduce(lambda table, key: table.get(key) or {}, filter(None, keys.split(".")), content)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def inside(folder: Path, test: Callable[[str], bool]) -> Files:
    """Apply a test to the paths in a folder, which it gets relative and with forward slashes."""
    start = os.path.join(folder, "")  # noqa: PTH118
    return lambda place: place.startswith(start) and test(place[len(start) :].replace(os.sep, "/"))


@cache
def names_of_kind(kind: str) -> list[str]:
    """List patterns for the names of a kind of file, such as `rust` or `md`."""
    from pygments.lexers import get_all_lexers

    known = (names for _, aliases, names, _ in get_all_lexers(plugins=False) if kind in aliases)
    extensions = [kind, *_MORE_EXTENSIONS.get(kind, "").split()]
    return [*next(known, ()), *(f"*.{extension}" for extension in extensions)]
