"""Finds the fenced blocks of code in a plain text.

Backticks always make a fence. A line of tildes is more often a rule or a heading's underline, so
it opens a block only if it names a language, or if the lines that it encloses look like code.
"""

import re
from collections.abc import Iterator

from rescorer_plugins.spelling.splicing import spliced

_FENCE = re.compile(r"^\ufeff?[ \t>]*+(?P<marks>`{3,}+|~{3,}+)(?P<info>[^`\n]*+)$", re.MULTILINE)
_LANGUAGE = re.compile(r"\s*+(?:\{|[a-z][\w+#.-]*+\s*+(?:$|\{|\w++=))")
_SIGN_OF_CODE = re.compile(
    r"[={}\\|]|</|;\s*$"  # Operators, braces, escapes, pipes, tags and the ends of statements
    r"|\w[(\[]|\w_\w"  # Calls, subscripts and names
    r"|^[ >]*+\$ | --?[a-z]|^(?>> ?)*+(?:\t|  )",  # Prompts, options and indentation
    re.ASCII,
)


def fenced_code(text: str) -> Iterator[tuple[int, int | None]]:
    """Yield the start and end of each fenced block of code. An unclosed block's end is None."""
    opening = None
    for fence in _FENCE.finditer(text):
        if opening and _certainly_opens(opening):
            if _closes(fence, opening):
                yield opening.start(), fence.end()
                opening = None
        elif opening and _closes(fence, opening) and _is_code(text[opening.end() : fence.start()]):
            yield opening.start(), fence.end()
            opening = None
        else:
            opening = fence
    if opening:
        yield opening.start(), None


def _certainly_opens(opening: re.Match[str]) -> bool:
    return opening["marks"].startswith("`") or bool(_LANGUAGE.match(opening["info"]))


def _closes(fence: re.Match[str], opening: re.Match[str]) -> bool:
    return fence["marks"].startswith(opening["marks"]) and not fence["info"].strip()


def _is_code(enclosed: str) -> bool:
    """Say whether the lines fill their fences, and at least half have a sign of code.

    A rule or an underline usually has a blank line beside it, and a fence does not.
    """
    lines = enclosed.split("\n")[1:-1]
    if not (lines and lines[0].strip() and lines[-1].strip()):
        return False
    signs = [bool(_SIGN_OF_CODE.search(line)) for line in lines if line.strip()]
    return 2 * sum(signs) >= len(signs)


def without_code(text: str) -> str:
    """Overwrite each closed block of fenced code with zeros, so that all offsets stay valid."""
    spans = ((start, end, "0" * (end - start)) for start, end in fenced_code(text) if end)
    return spliced(text, spans)
