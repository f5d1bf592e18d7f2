"""Masks the syntax that generators add to Markdown, which a CommonMark parser takes for prose.

A file does not say which generator will read it, so the syntax of all is masked in every file.
"""

import re
from collections.abc import Iterator

from rescorer_plugins.spelling.markup.excerpts import normal_label
from rescorer_plugins.spelling.markup.fences import BREAK, MARGIN, SCRIPT_COMMENT, STRING, mask_code
from rescorer_plugins.spelling.markup.masking import MASK, Masked, Span
from rescorer_plugins.spelling.markup.templates import mask_templates

_BRACE = re.compile(r"(?<!\\)[{}]")
_IN_BRACES = re.compile(
    rf"(?<!\\)[{{}}]|(?P<gap>\n[ \t\r]*\n)|{STRING}|(?<![^\s{{]){SCRIPT_COMMENT}"
)
# In the middle of a sentence a brace cannot open an expression of several paragraphs.
_OPENS_BLOCK = re.compile(r"(?<![^\n={])\{|(?<=  )\{|\{(?=[ \t\r]*\n|[(\[{])")
_ATTRIBUTE_VALUE = r""""[^"]*+"|'[^']*+'"""
_TAG = re.compile(
    rf"</?[A-Za-z][\w.-]*+(?>\s++[\w:@#.*{MASK}-]++(?:=(?:{_ATTRIBUTE_VALUE}|[^\s\"'<>]++))?)*+"
    r"\s*+/?>(?![ \t]*[\w-]+=)"
)
_NOT_HTML = re.compile(rf"({_ATTRIBUTE_VALUE})|[:@#.*{MASK}]")
_LABEL = r"\[(?!\^)([^\[\]]{1,999}+)\]"
_DEFINITION = re.compile(
    rf"""^{MARGIN}(?P<definition>{_LABEL}:[ \t]*+(?:\r?\n[ \t]*+)?(?:<[^<>\n]*>|\S++)"""
    r"""(?:[ \t]+["'(].*["')])?)[ \t\r]*$""",
    re.MULTILINE,
)
_LINK = re.compile(rf"(?P<text>{_LABEL}|\])(?P<target>\[[^\[\]^]{{0,999}}+\]|\([^()\n]*+\))?")
_LINE_EXTENSIONS = (
    r"(-+8<-+[ \t\r]*\n(?>(?![ \t]*-+8<).*\n)*+[ \t]*-+8<-+)",  # A block of snippets.
    r"((?:;?-+8<-+|<<<|[!@]include|@import|\[!(?i:include|code))[ \[-].*)",  # An included file.
    r"(?:!!!|\?\?\?\+?|/{3,}) ?([\w-]+(?: [\w-]+)*)",  # The class of an admonition.
    r"(:(?:r?type|vartype)\b.*|:[a-z]+ [^:\n]+:)",  # The name of a field.
    r"(\(.*\)=)[ \t\r]*$",  # MyST's target.
    r"([a-z][\w-]*+:: .*)",  # A property in Obsidian or Logseq.
)
_INLINE_EXTENSIONS = (
    r"\[\[[^\[\]\n]++\]\](?!\()",  # A wiki's link.
    r"%(?<!\S%)%(?>[^%]|%(?!%))++%%(?!\S)",  # Obsidian's comment.
    r"\[![\w|-]++\](?!\()",  # The kind of a callout.
    r":(?<![\w:/]:):?[a-z][\w+-]*+:?",  # An emoji, a symbol or an inline directive.
    r"\\[A-Za-z]++\[[^\[\]\n]*+\]",  # The options of a TeX macro.
)
_EXTENSIONS = (
    re.compile(f"^{MARGIN}(?:{'|'.join(_LINE_EXTENSIONS)})", re.MULTILINE),
    re.compile("|".join(_INLINE_EXTENSIONS)),
)
_MAYBE_CODE = re.compile(
    r"\A(?i:title|date|slug|tags): .*(?:\n[\w-]+: .*)+"  # The header of Pelican.
    r"|^%.*"  # A comment in MyST, and the title in Pandoc.
    r"|^[ \t]*/{3,} .*(?:\n {4}\S.*)+"  # The options of a block in MkDocs.
    r"|\\\[(?=[^\[\]]*?[=^_+])[^\[\]]*+\]",  # A formula, or else some escaped brackets.
    re.MULTILINE,
)


def mask_dialects(document: str) -> Masked:
    page = Masked(document)
    mask_code(page)
    braces = [*_braces(page.text)]  # The tags of templates are masked first, to be paired.
    mask_templates(page)
    page.hide(braces)
    page.doubt(found.span() for found in _MAYBE_CODE.finditer(page.text))
    page.rewrite(_TAG, _as_html)
    for extension in _EXTENSIONS:
        page.hide_matches(extension)
    _mask_links(page)
    return page


def _braces(text: str) -> Iterator[Span]:
    """Yield each pair of braces. They hold attributes, a role's name or an expression of MDX."""
    opened, done = list[int](), 0
    while token := (_IN_BRACES if opened else _BRACE).search(text, done):
        done = token.end()
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}":
            if opened:
                yield opened.pop(), done
        elif token["gap"]:
            if not _OPENS_BLOCK.match(text, opened[0]):
                opened.clear()
        elif "{" in token[0]:  # The brace before this string may turn out to be a stray one.
            yield token.span()


def _as_html(tag: re.Match[str]) -> str:
    """Rewrite a tag of JSX or Vue as one line of HTML, which the parser then takes for a tag."""
    valid = _NOT_HTML.sub(lambda found: found[1] or "x", tag[0])
    return valid.replace("\n", " ").replace("\r", " ")


def _mask_links(page: Masked) -> None:
    """Mask the labels and targets of links.

    A label may be defined in another file, or in a part of this one that the parser reads at
    another time. So every link is made an inline one.
    """
    definitions = [*_DEFINITION.finditer(page.text)]
    labels = {normal_label(found[2]) for found in definitions}
    page.write((*found.span("definition"), BREAK) for found in definitions)

    def inline(link: re.Match[str]) -> str:
        text, target = link["text"], link["target"]
        if target == "[]" or (not target and normal_label(text[1:-1]) in labels):
            return MASK * len(link[0])
        return f"{text}({'0' * (len(target) - 2)})" if target else link[0]

    page.rewrite(_LINK, inline)
