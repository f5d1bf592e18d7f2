"""Finds what may be code although no markup says so. It is reported, and never fixed."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer_plugins.spelling.markup.code_lines import is_command
from rescorer_plugins.spelling.markup.masking import Span

_WORD = r"[A-Za-z][A-Za-z-]*+"
_ALONE = r"(?<![^\s(]){}(?=[).,;:!?]*+(?!\S))"
# These are a path, a symbol, a label from another file, and a command after its prompt.
_NAME = re.compile(
    _ALONE.format(rf"(?:{_WORD}/{_WORD}|:{_WORD}:?|\[\*?{_WORD}\])") + r"|^[ \t]*+(?:\$|>>>) .*",
    re.MULTILINE,
)
_SIGN_OF_NAME = re.compile(r"[/:\[$>]")
_LINE = re.compile(r"\S.*")
_STRING = re.compile(r"""(?<!\w)(?:"[^"]*+"|'[^']*+')""")
_PLAIN_WORD = re.compile(rf"\(?({OPAQUE}|https?://\S+|[A-Za-z]+(?:['-][A-Za-z]+)*)([,.;:!?)]*)")
_SENTENCE = re.compile(
    r"[A-Z][a-z']*(?:(?:,? [A-Za-z]+\b){2}|\s*$)|.*\w\w[.!?]\s*$|.*[^\W\x00-\x7f]"
)
# These lines are read by a linter, by a compiler's tests, or by IPython.
_DIRECTIVE = re.compile(
    r"""
      (?: noinspection|[Uu]sage:|(?:CHECK|RUN)[\w-]*: ) [ ]
    | (?:\[[\w,]+\])? ~[\^|v?]*+ [ ]? (?:ERROR|WARN|NOTE|HELP|SUGGESTION) | ~[\^|] | expected-[a-z]
    | [!%][a-z] | [\w-]+ [-:] [ ]? (?:ignore|disable|enable|suppress|expect|allow)\b
    """,
    re.VERBOSE,
)
_PARAMETER_OR_VALUE = re.compile(
    r"\A[a-z]+(?=(?: \([^()]*\))?:\s| --? )|" + _ALONE.format(f"[\"']{_WORD}[\"']")
)


def with_names_frozen(passages: Iterable[Passage]) -> Iterator[Passage]:
    """Freeze the words whose punctuation suggests a name, such as `src/main` or `[index]`."""
    for passage in passages:
        names = _NAME.finditer(passage.text) if _SIGN_OF_NAME.search(passage.text) else ()
        yield from _set_apart(passage, [name.span() for name in names])


def with_code_frozen(
    passages: Iterable[Passage], is_keyword: Callable[[str], bool]
) -> Iterator[Passage]:
    """Freeze the lines of a comment that may be code, and the parameters and values in others."""
    for passage in passages:
        spans = []
        for line in _LINE.finditer(passage.text):
            is_instruction = is_command(line[0]) or _DIRECTIVE.match(line[0])
            if is_instruction or not _reads_like_prose(line[0], is_keyword):
                spans.append(line.span())
            else:
                names = _PARAMETER_OR_VALUE.finditer(passage.text, *line.span())
                spans += (name.span() for name in names)
        yield from _set_apart(passage, spans)


def _reads_like_prose(line: str, is_keyword: Callable[[str], bool]) -> bool:
    """Say whether a line starts or ends like a sentence, or has two words side by side.

    In code, an operator or a keyword stands between any two names.
    """
    bare = _STRING.sub("0", line)
    if _SENTENCE.match(bare):
        return True
    words = (_PLAIN_WORD.fullmatch(each) for each in bare.split())
    pairs = ((a[1], b[1]) for a, b in pairwise(words) if a and b and not a[2])
    # Two single letters are more likely symbols.
    return any(len(a + b) > 2 and not (is_keyword(a) or is_keyword(b)) for a, b in pairs)


def _set_apart(passage: Passage, spans: list[Span]) -> Iterator[Passage]:
    """Move spans of a passage's text to frozen passages, so that the rest can still be fixed."""
    text = passage.text
    if not spans or passage.room == FROZEN:
        yield passage
        return
    rest, apart, done = list[Piece](), list[Passage](), 0
    for start, end in spans:
        rest += Piece(text[done:start], done), Piece(OPAQUE, start)
        apart.append(Passage([Piece(text[start:end], start)], FROZEN))
        done = end
    yield from passage.nested([Passage([*rest, Piece(text[done:], done)], passage.room), *apart])
