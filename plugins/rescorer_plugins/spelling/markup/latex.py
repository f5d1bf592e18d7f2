"""The prose of LaTeX, by way of pylatexenc.

Any document may define its own macros, so an argument is prose only if its macro is known to hold
text, or if it reads like a sentence.
"""

import re
from collections.abc import Iterator
from typing import Any

from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import FROZEN, OPAQUE, Passage, Piece
from rescorer_plugins.spelling.markup.doubts import with_names_frozen

_STYLES = frozenset(
    "emph enquote mbox text textbf textit textmd textnormal textrm textsc textsf textsl textup "
    "underline".split()
)
_OWN_PASSAGE = frozenset(
    "caption chapter footnote footnotetext frametitle marginpar paragraph part section "
    "subparagraph subsection subsubsection subtitle thanks title".split()
)
_BREAKS = frozenset({"item", "par", "\\", "newline", "bibitem"})
_UNSEEN = frozenset({"label", "index", "noindent", "-", "/", "@", "protect"})
_SPACES = frozenset(" ,;:!\n")
_ACCENTS = frozenset("'`^\"~=.cuvHkrdb")
# No argument of these is prose, even if it has several words.
_CODE_MACRO = re.compile(
    r"\w*(cite|ref|command|environment|def|url|verb|inline|author|gls|set(up)?)\w*|texttt|code"
    r"|path|includegraphics|input|include|usepackage|documentclass|ensuremath|\w*lua\w*|sexpr",
    re.IGNORECASE,
)
# The parser would take this code for LaTeX, and lose its way at a `%`, a `$` or a lone `\\begin`.
_VERBATIM = re.compile(
    r"""
    \\begin\{((?i:\w*(?:verb|code|listing|minted|console)\w*
                  |py\w+|sage\w*|alltt|comment|filecontents|bash|shell|terminal|sql|asy)\*?)\}
        (?s:.*?\\end\{\1\}|.*)
    | (?m:^<<[^\n<>]*>>=(?s:.*?^@|.*))
    | (?<=\\href\{)[^}\n]+ | \\(?:url|path)\{[^}\n]*\}?
    | \\input[ ]+[\w./-]+ | \{\\tt(?:family)?\b[^{}]*\}
    | \\(?:[vV]erb\*?|lstinline|mint(?:inline)?)(?![a-zA-Z])(?:\[[^\]\n]*\]?)?(?:\{[^}\n]*\}?)*
        (?:([^\w\s{\[.,;:)])[^\n]*?(?:\2|(?=\n)|\Z))?
    | \\(?:(?:re)?newcommand|def)\b\*?(?:\{\\\w+\}|\\\w+)\{\\(?:begin|end)\{[\w*]+\}\}
    | (?P<kept>\\[%\\]|%.*)
    """,
    re.VERBOSE,
)
_NEW_VERBATIM = re.compile(
    r"\\(?:lstnewenvironment|\w+VerbatimEnvironment|(?i:\w+tcblisting))\{(\w+)\}"
    r"|\\newminted\[(\w+)\]"
)
# A bracket in a formula may have no partner, so options cannot reach past the end of one.
_IN_OPTIONS = r"(?:[^\[\]{}$%\\]|\\(?!begin|end)[A-Za-z])"
_OPTIONS = re.compile(
    rf"(\\[A-Za-z]++\*?(?:\{{[\w*]++\}})?\[)((?>{_IN_OPTIONS}|\{{{_IN_OPTIONS}*+\}})++)(?=\])"
)
_NO_PROSE = re.compile(
    r"(equation|(fl)?align(at)?|gather|multline|eqnarray|(display)?math|array|\w*picture|tikz\w+"
    r"|algorithmic|thebibliography|verbatim)\*?"
)
_SENTENCE = re.compile(r"[^\W\d_]{2}(?:[,.;:]?\s+[^\W\d_]+){3}")
_WHOLE_SENTENCE = re.compile(r"\A\s*[A-Z][a-z]*,? |[\w)][.!?:](?!\S)|[^\x00-\x7f]")
_TEXT = re.compile(r"(?P<end>\n[ \t\r]*\n)|(?P<open>``?)|(?P<close>'')|[^`'\n]+|.", re.DOTALL)
_ARGUMENTS = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|\[[^\]]*\])*")
_SPECIALS = {"~": " ", "``": "“", "''": "”", "--": "–", "---": "—"}


class Latex(Markup):
    """The running text of LaTeX, with its headings, captions and footnotes."""

    suffixes = ".tex", ".ltx"
    aliases = "tex", "plaintex"

    def passages(self, document: str) -> Iterator[Passage]:
        from pylatexenc.latexwalker import LatexWalker

        hidden = _VERBATIM.sub(_blanked, _without_custom_listings(document))
        hidden = _OPTIONS.sub(lambda found: found[1] + "0" * len(found[2]), hidden)
        reader = _Reader(hidden)
        reader.read_apart(LatexWalker(hidden, tolerant_parsing=True).get_latex_nodes()[0])
        return with_names_frozen(sorted(reader.found, key=lambda each: each.pieces[0].start))


def _without_custom_listings(document: str) -> str:
    """Overwrite the environments that the document itself defines to hold code."""
    if not (names := {"".join(found) for found in _NEW_VERBATIM.findall(document)}):
        return document
    listing = rf"\\begin\{{({'|'.join(names)})\}}(?s:.*?\\end\{{\1\}}|.*)"
    return re.sub(listing, lambda found: "0" * len(found[0]), document)


def _blanked(found: re.Match[str]) -> str:
    return found[0] if found["kept"] else "0" * len(found[0])


class _Reader:
    def __init__(self, document: str) -> None:
        self._document, self.found = document, list[Passage]()
        self._pieces: list[Piece] = []
        self._text_from = 0
        """The end of the latest environment's arguments, which the parser takes for its text."""

    def read_apart(self, nodes: list[Any]) -> None:
        """Read nodes that are no part of the sentence around them, such as a footnote."""
        outer, self._pieces = self._pieces, []
        self._read(nodes)
        self._end_passage()
        self._pieces = outer

    def _end_passage(self) -> None:
        if any(piece.text.strip() not in ("", OPAQUE) for piece in self._pieces):
            self.found.append(Passage(self._pieces))
        self._pieces = []

    def _read(self, nodes: list[Any]) -> None:
        for node, arguments in _with_arguments(nodes):
            match type(node).__name__.removeprefix("Latex").removesuffix("Node"):
                case "Chars":
                    self._text(node.chars, node.pos)
                case "Group":
                    self._read(node.nodelist)
                case "Macro":
                    self._macro(node, arguments)
                case "Environment":
                    self._environment(node)
                case "Specials" if node.specials_chars in _SPECIALS:
                    self._pieces.append(Piece(_SPECIALS[node.specials_chars], node.pos))
                case "Specials":
                    self._end_passage()
                case "Math":
                    self._pieces.append(Piece(OPAQUE, node.pos))
                case "Comment" if node.comment_post_space.count("\n") > 1:
                    self._end_passage()

    def _text(self, text: str, start: int) -> None:
        for part in _TEXT.finditer(text, max(self._text_from - start, 0)):
            if part["end"]:
                self._end_passage()
            else:
                shown = "“" if part["open"] else "”" if part["close"] else part[0]
                self._pieces.append(Piece(shown, start + part.start()))

    def _macro(self, node: Any, arguments: list[Any]) -> None:
        name = node.macroname
        groups = [each.nodelist for each in arguments if _is_group(each)]
        if name in _STYLES and groups:
            self._read(groups[-1])
        elif name in _OWN_PASSAGE and groups:
            self.read_apart(groups[-1])
        elif name in _BREAKS:
            self._end_passage()
        elif name in _SPACES:
            self._pieces.append(Piece(" ", node.pos))
        elif name not in _UNSEEN:
            # An accent's placeholder touches its word, which is then left alone as a whole.
            space = " " if node.macro_post_space and not (groups or name in _ACCENTS) else ""
            self._pieces.append(Piece(OPAQUE + space, node.pos))
            if not _CODE_MACRO.fullmatch(name):
                for group in filter(_reads_like_prose, groups):
                    first = len(self.found)
                    self.read_apart(group)
                    for passage in self.found[first:]:
                        if not _WHOLE_SENTENCE.search(passage.text):  # It may be a command.
                            passage.room = FROZEN

    def _environment(self, node: Any) -> None:
        if _NO_PROSE.fullmatch(node.environmentname):
            self._pieces.append(Piece(OPAQUE, node.pos))
            return
        self._end_passage()
        if node.nodelist:
            self._text_from = _ARGUMENTS.match(self._document, node.nodelist[0].pos).end()  # type: ignore[union-attr]
            self.read_apart(node.nodelist)


def _with_arguments(nodes: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Yield each node with its arguments.

    The parser knows the arguments of common macros only. For any other, the groups and the options
    in brackets that touch it are taken.
    """
    nodes, n = [*filter(None, nodes)], 0
    while n < len(nodes):
        node, n = nodes[n], n + 1
        parsed = getattr(node, "nodeargd", None)
        arguments = [*filter(None, parsed.argnlist)] if parsed else []
        while hasattr(node, "macroname") and n < len(nodes):
            is_option = re.fullmatch(r"\*?(\[[^\]]*\])*", getattr(nodes[n], "chars", " "))
            if not (is_option or _is_group(nodes[n])) or node.macroname in _STYLES | _BREAKS:
                break
            arguments.append(nodes[n])
            n += 1
        yield node, arguments


def _is_group(node: Any) -> bool:
    return getattr(node, "delimiters", None) == ("{", "}")


def _reads_like_prose(nodes: list[Any]) -> bool:
    return any(
        hasattr(node, "environmentname") or _SENTENCE.search(getattr(node, "chars", ""))
        for node in nodes
    )
