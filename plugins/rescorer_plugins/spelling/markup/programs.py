"""Programming languages. Only comments and docstrings are prose, and tree-sitter finds them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from rescorer.errors import RescorerError
from rescorer.plugins.contracts import Markup
from rescorer.plugins.contracts.markup import FROZEN, Passage, Piece
from rescorer_plugins.spelling.markup.comments import comment_passages
from rescorer_plugins.spelling.markup.doubts import with_code_frozen
from rescorer_plugins.spelling.markup.excerpts import body_of, masked
from rescorer_plugins.spelling.markup.rst import ReStructuredText
from rescorer_plugins.spelling.markup.syntax_trees import SyntaxTree

_TWO_KINDS = "[(line_comment) (block_comment)] @found"
_INDENTATION, _MOST_INDENTATIONS = re.compile(r"^[ \t]+", re.MULTILINE), 300
_COMMENT = re.compile("#.*")
_COMMENT_LINES = re.compile(r"^[ \t]*+#.*+(?:\n\s*+#.*+)+", re.MULTILINE)
_IMPORT_OF_C = re.compile(r'\s*(?:import\s*)?"C"')
_RULE_OF_PLY = re.compile(r"def [tp]_\w+\((?:self, *)?\w+(?::[^,()]+)?\)")
_DOCSTRINGS = "(expression_statement . (string) @found .)"
# Docstrings mix their markup with Markdown's fences, doctests, and lists of arguments.
_DOCSTRING_CODE = re.compile(
    r"""
    ^[ ]*```[^`\n]*\n(?:.*\n)*?[ ]*```.*
    | ^[ ]*>>>.*(?:\n[ ]*\S.*)*
    | ^(?:Examples?|Usage):[ \r]*(?:(?>\n[ \r]*+(?=\n))*+\n[ ]+\S.*)+
    | (?<=^[ ]{4})\**[a-z_]\w*(?:[ ]\(.*?\))?:(?=\s)
    """,
    re.MULTILINE | re.VERBOSE,
)


class Program(Markup):
    is_program = True
    grammar: ClassVar[str]
    comments: ClassVar[str] = "(comment) @found"
    built_ins: ClassVar[Sequence[str]] = ()
    """The words that may stand beside a name in its code, though they are no keywords."""
    false_comments: ClassVar[str] = "--|#"
    """A pattern for its operators that would start a comment in another language."""

    def source_code(self, document: str) -> str:
        return re.sub(self.false_comments, " ", document)

    def passages(self, document: str) -> Iterator[Passage]:
        return self._passages(SyntaxTree(self.grammar, document))

    def _passages(self, tree: SyntaxTree) -> Iterator[Passage]:
        def is_keyword(word: str) -> bool:
            return tree.is_keyword(word) or word in self.built_ins

        return comment_passages(tree.text, self._comments(tree), is_keyword)

    def _comments(self, tree: SyntaxTree) -> list[tuple[int, int]]:
        return [*map(tree.span, tree.find(self.comments))]


class Python(Program):
    """The comments of Python, and its docstrings as reStructuredText."""

    suffixes = ".py", ".pyi", ".pyw"
    aliases = ("python3",)
    grammar = "tree_sitter_python:language"
    false_comments = "--|//"

    def passages(self, document: str) -> Iterator[Passage]:
        # The grammar crashes at some 500 levels, and Python itself allows 100.
        if len({*_INDENTATION.findall(document)}) > _MOST_INDENTATIONS:
            raise RescorerError("its code is nested too deeply. Add it to `exclude`.")
        # At each comment the grammar looks past all that follow, so it gets each run as one.
        joined = _COMMENT_LINES.sub(lambda run: re.sub("[\r\n]", " ", run[0]), document)
        return self._passages(SyntaxTree(self.grammar, document, joined))

    def _comments(self, tree: SyntaxTree) -> list[tuple[int, int]]:
        runs = super()._comments(tree)
        return [line.span() for run in runs for line in _COMMENT.finditer(tree.text, *run)]

    def _passages(self, tree: SyntaxTree) -> Iterator[Passage]:
        yield from super()._passages(tree)
        for string in tree.find(_DOCSTRINGS):
            opener, *_, closer = string.children
            # An apostrophe would end a string in single quotes.
            if re.fullmatch(r"""[rRuU]?("+|''')""", tree.text_of(opener)) and _is_docstring(string):
                body = body_of(tree.text, tree.span(opener)[1], tree.span(closer)[0])
                prose = Passage(masked(Piece(body.text, 0), _DOCSTRING_CODE))
                passages = with_code_frozen(
                    ReStructuredText().passages(prose.text), tree.is_keyword
                )
                if _is_grammar_rule(tree, string):
                    passages = (Passage(each.pieces, FROZEN) for each in passages)
                yield from body.nested(prose.nested(passages))


def _is_grammar_rule(tree: SyntaxTree, docstring: Any) -> bool:
    """Say whether a docstring is that of a token or a production, which PLY reads as grammar."""
    definition = docstring.parent.parent.parent
    return bool(definition and _RULE_OF_PLY.match(tree.text, tree.span(definition)[0]))


def _is_docstring(string: Any) -> bool:
    """Say whether a string that stands alone is the first statement of a module or a definition."""
    body = string.parent.parent
    earlier = string.parent.prev_named_sibling
    while earlier and earlier.type == "comment":
        earlier = earlier.prev_named_sibling
    is_definition = body.type == "block" and body.parent.type.endswith("_definition")
    return not earlier and (body.type == "module" or is_definition)


class JavaScript(Program):
    """The comments of JavaScript, with JSDoc."""

    suffixes = ".js", ".mjs", ".cjs", ".jsx"
    aliases = "javascriptreact", "node"
    grammar = "tree_sitter_javascript:language"


class TypeScript(Program):
    """The comments of TypeScript, with JSDoc."""

    suffixes = ".ts", ".mts", ".cts"
    grammar = "tree_sitter_typescript:language_typescript"


class Tsx(Program):
    """The comments of TypeScript with JSX."""

    suffixes = (".tsx",)
    aliases = ("typescriptreact",)
    grammar = "tree_sitter_typescript:language_tsx"


class Go(Program):
    """The comments of Go."""

    suffixes = (".go",)
    grammar = "tree_sitter_go:language"
    built_ins = "any bool byte error int rune string uint".split()

    def _comments(self, tree: SyntaxTree) -> list[tuple[int, int]]:
        """Leave out the comments just above `import "C"`, which cgo compiles."""
        kept, code_start = list[tuple[int, int]](), 0
        for start, end in reversed(super()._comments(tree)):
            joins_code = end < code_start and tree.text[end:code_start].strip(" \t\r") == "\n"
            if joins_code or _IMPORT_OF_C.match(tree.text, end):
                code_start = start
            else:
                kept.append((start, end))
        return kept[::-1]


class Rust(Program):
    """The comments of Rust, without the examples in its documentation."""

    suffixes = (".rs",)
    grammar, comments = "tree_sitter_rust:language", _TWO_KINDS
    built_ins = ("mut",)


class C(Program):
    """The comments of C, with Doxygen."""

    suffixes: ClassVar[Sequence[str]] = (".c",)
    grammar = "tree_sitter_c:language"
    built_ins = "bool char double float int void".split()

    def _comments(self, tree: SyntaxTree) -> list[tuple[int, int]]:
        """Leave out what the grammar takes for a comment inside the string of a macro."""

        def is_quoted(start: int) -> bool:
            before = tree.text[max(start - 500, 0) : start].rpartition("\n")[2]
            return before.lstrip().startswith("#") and before.count('"') % 2 == 1

        return [span for span in super()._comments(tree) if not is_quoted(span[0])]


class Cpp(C):
    """The comments of C++ and of headers, with Doxygen."""

    suffixes = ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"
    aliases = ("c++",)
    grammar = "tree_sitter_cpp:language"


class Java(Program):
    """The comments of Java, with Javadoc."""

    suffixes = (".java",)
    grammar, comments = "tree_sitter_java:language", _TWO_KINDS


class Shell(Program):
    """The comments of shell scripts."""

    suffixes = ".sh", ".bash"
    aliases = "sh", "bash", "dash", "shellscript"
    grammar = "tree_sitter_bash:language"
    false_comments = r"--|//|/\*|(?<=[^\s#])#"
    built_ins = "alias bash cat eval exec kill make python read set sh source test touch".split()
