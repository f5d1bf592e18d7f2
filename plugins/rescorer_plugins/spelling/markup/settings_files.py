"""Files of settings: their comments, and those of their values that read as prose."""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from rescorer.plugins.contracts.markup import Markup, Passage
from rescorer_plugins.spelling.markup.comments import comment_passages
from rescorer_plugins.spelling.markup.masking import Masked, Span
from rescorer_plugins.spelling.markup.values import TOML_TOKEN, YAML_TOKEN, prose_values

# A setting that has been commented out is no prose, although its value may look like some.
_SETTING = re.compile(r"""#+\s*+(?:- )?["']?[a-z][\w.-]*+["']?(?::\s|:$| ?=)""")
# This is a line with six words in a row, and no mark of code before them or at its end.
_LINE_OF_PROSE = re.compile(
    r"""^(?!.*[({;][ \r]*+$)[^=(;{"#/\n]{0,200}?\b[A-Z]?(?:[a-z']{1,20} ){5}[a-z].*""",
    re.MULTILINE,
)
# The settings of a spell checker list misspellings on purpose.
_TABLE_OF_CHECKER = re.compile(r"(?ms)^\[[\w.]*?\b(?:codespell|typos|rescorer)\b.*?(?=^\[|\Z)")


class Yaml(Markup):
    """The comments of YAML, and the values that read as prose."""

    suffixes: ClassVar[Sequence[str]] = ".yaml", ".yml", ".cff"
    is_program = True
    token: ClassVar[re.Pattern[str]] = YAML_TOKEN

    def passages(self, document: str) -> Iterator[Passage]:
        comments = (found for found in self.token.finditer(document) if found["comment"])
        spans = (found.span() for found in comments if not _SETTING.match(found[0]))
        yield from comment_passages(document, spans, lambda word: False)
        yield from prose_values(document, self.token)

    def source_code(self, document: str) -> str:
        """Return the keys, and the values that are no prose."""
        code = Masked(document)
        pieces = (piece for each in prose_values(document, self.token) for piece in each.pieces)
        code.hide((start, start + len(text)) for text, start in pieces)
        return _LINE_OF_PROSE.sub("", code.text)


class Toml(Yaml):
    """The comments of TOML, and the values that read as prose."""

    suffixes = (".toml",)
    token = TOML_TOKEN

    def unread(self, document: str) -> list[Span]:
        return [found.span() for found in _TABLE_OF_CHECKER.finditer(document)]
