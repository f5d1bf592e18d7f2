"""Finds the values of YAML and TOML that read as prose.

They are read line by line, since a parser keeps no offsets inside a value and refuses templates.
"""

import re
from collections.abc import Iterator

from rescorer.plugins.contracts.markup import FROZEN, Passage, Piece
from rescorer_plugins.spelling.markup.code_lines import which_are_code
from rescorer_plugins.spelling.markup.excerpts import body_of, masked
from rescorer_plugins.spelling.markup.templates import FRONT_MATTER

_QUOTED = r""""(?<!\\")(?P<double>(?>[^"\\\n]++|\\.)*+)"|'(?P<single>(?>[^'\n]++|'')*+)'"""
_COMMENT = r"(?P<comment>\#(?<!\S\#).*)"
# The values of these keys are run or compared, however much they look like sentences.
_KEY_OF_CODE = re.compile(
    r"(?i).*(run|scripts?|commands?|cmds?|args|entry(point)?|if|when|shell|query|sql|expr(ession)?"
    r"|regexp?|pattern|match(es)?|expect(ed)?|input|output|code|value|authors?|maintainers?)"
)
# Only the values of these keys are surely for people to read, and so may be fixed.
_KEY_OF_PROSE = re.compile(
    r"(?i).*(title|description|summary|abstract|about|excerpt|caption|help|doc|label|placeholder"
    r"|notes?|comment|tagline|text|body|details)"
)
_WORDS = re.compile(r"[^\W\d_]{2}(?>[,.:;]?\s++[^\W\d_]++){2}")
_SENTENCE = re.compile(r"\s*+[A-Z][a-z']*+,? .*\w[.!?]\s*+", re.DOTALL)
_CODE = re.compile(r"`+[^`]*+`+|\$?\{[^{}\n]*+\}+|\\.|<[^<>\s]++>|(?<=\])\([^()\s]*+\)")
_PARAGRAPH = re.compile(r"^(?:[^\S\n]*+\S.*\n?)+", re.MULTILINE)
_FRONT_MATTER = re.compile(FRONT_MATTER, re.MULTILINE)
_FENCE = re.compile(r"(?ms)^ *```.*?(?:^ *```|\Z)")
YAML_TOKEN = re.compile(
    rf"""
      {_COMMENT}
    | ^(?P<margin>[ ]*+(?>-[ ]++)*+)
      (?: ["']?(?P<key>[\w./ -]++)["']? : (?:[ \t]++|(?=\r?$))
        | (?: "[^"\n]*+" | '[^'\n]*+' | [^\s\#"']\S*+(?<=:) ) :?[ \t]++ (?=[|>])  # Any other.
      )?
      (?> [&!]\S*+ [ \t]++ )*+  # An anchor or a tag.
      (?: [|>][-+\d]*+ [ \t\r]*+ (?:\#.*+)? (?=\n)
          (?P<block> \n(?>[ \r]*+\n)*+ (?P<indent>[ ]++) .* (?>\n(?>[ \r]*+\n)*+(?P=indent).*)*+ )
        | {_QUOTED}
        | (?(key) (?P<wrapped> "(?>[^"\\]++|\\(?s:.))*+" | '(?>[^']++|'')*+' ) | (?!) )
        | (?P<plain> [^\s\#"'\[{{&*!|>] (?>[^\s]++|[ \t]++(?![\#\r\n]))*+ ) )
    | ["'](?<![^\s\[{{,:]["']) (?: (?<=")(?>[^"\\\n]++|\\.)*+" | (?<=')[^'\n]*+' ) (?P<skipped>)
    """,
    re.VERBOSE | re.MULTILINE,
)
TOML_TOKEN = re.compile(
    rf"""
      {_COMMENT}
    | (?: ^[ \t]*+ ["']?(?P<key>[\w.-]++)["']? [ \t]*+ = [ \t]*+ )?
      (?: "{{3}}(?P<long>(?s:.*?))"{{3}} | '{{3}}(?P<literal>(?s:.*?))'{{3}} | {_QUOTED} )
    """,
    re.VERBOSE | re.MULTILINE,
)


def prose_values(document: str, token: re.Pattern[str]) -> Iterator[Passage]:
    """`token` matches a `comment`, or any `key` with a value, which is the match's last group."""
    for found in token.finditer(document):
        if not found["comment"] and not _KEY_OF_CODE.fullmatch(found["key"] or ""):
            yield from _value(found)


def front_matter_values(document: str) -> Iterator[Passage]:
    if found := _FRONT_MATTER.match(document):
        yield from prose_values(found[0], TOML_TOKEN if found["rule"] == "+++" else YAML_TOKEN)


def _value(found: re.Match[str]) -> Iterator[Passage]:
    body = body_of(found.string, *found.span(found.lastgroup or 0))
    text = _FENCE.sub(lambda fence: "\n" * len(fence[0]), body.text)
    for paragraph in _PARAGRAPH.finditer(text):
        is_for_people = _KEY_OF_PROSE.fullmatch(found["key"] or "")
        if _WORDS.search(paragraph[0]) and (is_for_people or _SENTENCE.fullmatch(paragraph[0])):
            has_code = any(which_are_code(paragraph[0].splitlines()))
            # An apostrophe would end a value in single quotes.
            may_end = found.lastgroup in ("single", "literal", "wrapped")
            is_frozen = has_code or may_end or not is_for_people
            pieces = masked(Piece(paragraph[0], paragraph.start()), _CODE)
            yield from body.nested([Passage(pieces, FROZEN if is_frozen else None)])
