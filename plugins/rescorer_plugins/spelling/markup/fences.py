"""Masks the code that Markdown delimits, so that no later pattern finds syntax inside it.

The parser still sees the fences, so a block is taken for code if either of the two finds it.
"""

import re
from collections.abc import Iterator

from rescorer_plugins.spelling.markup.masking import MASK, Masked, between
from rescorer_plugins.spelling.markup.names import ADMONITION, CODE, CONTAINER
from rescorer_plugins.spelling.markup.templates import FRONT_MATTER

BREAK = "#"
"""An empty heading, which parts two paragraphs and has no text of its own."""
MARGIN = r"(?>[ \t>]++|(?:[-+*:]|\d{1,9}[.)])[ \t])*+"
"""The marks of the quotations and list items that a line is in."""
STRING = r"""(?<![\w\\])(?:"(?>[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+')"""
SCRIPT_COMMENT = between(r"/\*", r"\*/")

_TEMPLATE_LITERAL = r"(?<!\\)`(?>[^`\\]|\\(?s:.))*+`"
_IN_PARAGRAPH = r"\n(?![ \t>]*+(?:\r?\n|[-+*] |\d+[.)] |#+ |```|~~~|\|))"
_TOKEN = re.compile(
    rf"(?P<metadata>{FRONT_MATTER})"
    rf"|^(?P<margin>{MARGIN})(?P<marks>`{{3,}}+(?!.*`)|~{{3,}}+|:{{3,}}+)[ \t]*"
    r"(?:\{(?P<directive>\w[\w:-]*)\}|(?P<name>\w[\w.-]*))?(?P<rest>.*)"
    r"""|^(?P<module>import\s+(?=["'{*]|[\w$]+\s*(?:,\s*[{*]|from\s+["']))"""
    r"|export\s+(?=[{*]|(?:const|let|var|function|class|default|async)\b.*[=({]))"
    rf"|(?P<hidden>\{{\s*{_TEMPLATE_LITERAL}\s*\}}|\{{\s*{SCRIPT_COMMENT}\s*\}})"
    rf"|(?P<comment>{between('<!--', '-->')})"
    rf"|(?P<ticks>(?<![\\`])`++)"
    rf"(?P<code>(?>[^`\n]++|{_IN_PARAGRAPH}|(?!(?P=ticks)(?!`))`++)++)(?P=ticks)",
    re.MULTILINE,
)
_OPTIONS = re.compile(
    r"\n[ \t]*---[ \t\r]*\n(?:[ \t]*[^\s`~:].*\n)*?[ \t]*---.*"
    r"|(?:\n(?P<margin>[ \t>]*):[\w-]+:.*(?:\n(?P=margin)[ \t]+\S.*)*)*"
)
# mkdocstrings has YAML below the name of the object to document.
_INDENTED_OPTIONS = re.compile(r"\n[ \t]+[a-z_]+:(?=\s).*(?:\n(?>[ \t\r]*\n)*+[ \t]+\S.*)*")
_LINE = re.compile(r"\n(?P<margin>[ \t>]*)(?P<text>.*)")
_END_TAG = re.compile(r"\s*+</")
_WORD = re.compile(r"[^\s`~>*+.)\d-][^\s`]*")
_SCRIPT_TOKEN = re.compile(
    rf"{STRING}|{_TEMPLATE_LITERAL}|{SCRIPT_COMMENT}|(?<!\S)//.*"
    r"|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<gap>\n[ \t\r]*\n(?=[^\s)\]}]))"
)

_Edit = tuple[int, int, str]


def mask_code(page: Masked) -> None:
    """Mask metadata, fenced and inline code, MDX's modules, and the syntax of directives."""
    page.write(_Scanner(page).edits())


class _Scanner:
    def __init__(self, page: Masked) -> None:
        self._page, self._text = page, page.text
        self._open: list[re.Match[str]] = []
        """The fences of the open directives whose content is read, innermost last."""

    def edits(self) -> Iterator[_Edit]:
        done = 0
        while token := _TOKEN.search(self._text, done):
            start, end, replacement = self._edit(token)
            yield start, end, replacement
            done = max(end, token.end())
        self._page.doubt(
            (each.end(), len(self._text)) for each in self._open if _may_hold_code(each)
        )

    def _edit(self, token: re.Match[str]) -> _Edit:
        start, end = token.span()
        if token["marks"]:
            return self._fence(token)
        if token["metadata"]:
            return start, end, BREAK
        if token["module"]:
            return start, _module_end(self._text, end), BREAK
        if token["comment"]:
            return start, end, "<!--".ljust(end - start - len("-->")) + "-->"
        start, end = token.span("code" if token["ticks"] else "hidden")
        return start, end, MASK * (end - start)

    def _fence(self, fence: re.Match[str]) -> _Edit:
        start, name = fence.start("marks"), fence["directive"] or fence["name"] or ""
        if self._open and _closes(fence[0][len(fence["margin"]) :], self._open[-1]):
            if _may_hold_code(opening := self._open.pop()):
                self._page.doubt([(opening.end(), start)])
            return start, fence.end(), BREAK
        if fence["marks"][0] != ":" and not (fence["directive"] and _holds_prose(name)):
            return self._code(fence)
        if fence["directive"] and CODE.fullmatch(name):
            return start, _fence_end(self._text, fence), BREAK
        self._open.append(fence)
        options = (_OPTIONS if fence["directive"] else _INDENTED_OPTIONS).match(
            self._text, fence.end()
        )
        end = options.end() if options else fence.end()
        title = "" if "=" in fence["rest"] else fence["rest"].rstrip()
        if not ADMONITION.fullmatch(name):  # Its argument may be a title, a class or a path.
            title = title if " " in title.strip() or title.istitle() else ""
            self._page.doubt([fence.span("rest")] if title else [])
        return start, end, BREAK.ljust(fence.start("rest") - start) + title

    def _code(self, fence: re.Match[str]) -> _Edit:
        start, end = fence.start("marks"), _fence_end(self._text, fence)
        # After a tag the parser would miss this fence, and take the closing one for an opening.
        follows_tag = self._text.endswith((">\n", ">\r\n"), 0, fence.start())
        if follows_tag and (fence["name"] or _END_TAG.match(self._text, end)):
            return start, end, BREAK
        return start, end, _WORD.sub(lambda word: MASK * len(word[0]), self._text[start:end])


def _holds_prose(name: str) -> bool:
    return bool(ADMONITION.fullmatch(name) or CONTAINER.fullmatch(name))


def _may_hold_code(fence: re.Match[str]) -> bool:
    """Say whether a directive may hold code. An unknown one holds Markdown, except in MyST."""
    if fence["directive"]:
        return fence["directive"] == "glossary" or not _holds_prose(fence["directive"])
    return bool(CODE.fullmatch(fence["name"] or "")) and "=" not in fence["rest"]


def _closes(line: str, fence: re.Match[str]) -> bool:
    return line.startswith(fence["marks"]) and not line.rstrip().strip(fence["marks"][0])


def _fence_end(text: str, fence: re.Match[str]) -> int:
    """Find the end of a fence's last line. The end of its quotation or list item closes it too."""
    margin = fence["margin"].expandtabs(4)
    is_contained = len(margin) > 3 or margin.strip(" >")
    for line in _LINE.finditer(text, fence.end()):
        own = line["margin"].expandtabs(4)
        if own.count(">") < margin.count(">"):
            return line.start()
        if _closes(line["text"], fence) and own.count(">") == margin.count(">"):
            if len(own) < len(margin) + 4:
                return line.end()
        elif is_contained and len(own) < min(len(margin), 2) and line["text"].strip():
            return line.start()
    return len(text)


def _module_end(text: str, start: int) -> int:
    """Find the blank line that ends MDX's `import` or `export`, outside brackets and strings."""
    depth = 0
    for token in _SCRIPT_TOKEN.finditer(text, start):
        depth += bool(token["open"]) - bool(token["close"])
        if token["gap"] and (depth <= 0 or text.startswith(("# ", "## "), token.end())):
            return token.start()
    return len(text)
