"""Masks what a site's generator reads before any page is parsed: front matter and templates."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rescorer_plugins.spelling.markup.masking import Masked, between
from rescorer_plugins.spelling.markup.names import ADMONITION, CODE, CONTAINER

# Pandoc and Slidev allow YAML further down too, where only a key tells it from a rule and a title.
FRONT_MATTER = (
    r"\A(?P<rule>---|\+\+\+)[ \t\r]*\n(?:.*\n)*?(?:(?P=rule)|\.\.\.)[ \t\r]*$"
    r"|^---[ \t\r]*\n[a-z][\w-]*:(?=\s).*\n"
    r"(?>(?:[ \t#\r]|- |[\w-]+:|$).*\n)*+(?:---|\.\.\.)[ \t\r]*$"
)
TEMPLATE = "|".join(
    [
        between(r"\{\{-? ?/\*", r"\*/ ?-?\}\}"),  # Hugo's comment may hold other tags.
        r"\{\{(?>[^{}]++|\{(?>[^{}]++|\{[^{}]*+\})*+\})*+\}\}",  # This may hold objects.
        between(r"\{\{", r"\}\}"),
        between(r"\{%", r"%\}"),
        between(r"\{#(?![\w:.-]+[^{}\n#]*\})", r"#\}"),  # Markdown's {#id} opens no comment.
        between("<%", "%>"),
        between(r"<\?", r"\?>"),
    ]
)
"""The tags of Liquid, Jinja, Handlebars, Hugo, Quarto, ERB and PHP."""
_FORMULA = "|".join(
    [
        r"\$\$(?>[^$\n]|\n(?![ \t\r]*\n))++\$\$",
        between(r"\\\(", r"\\\)"),
        between(r"\\\[(?=\s)", r"\\\]"),
    ]
)
_CODE = re.compile(f"{TEMPLATE}|{_FORMULA}")
# These find the tags that come in pairs.
_TEMPLATE_TAGS = (
    re.compile(r"\{%[-+]?\s*(?P<end>end|/)?(?P<name>\w[\w-]*)"),
    re.compile(r"\{\{[<%]\s*+(?P<end>/)?\s*(?P<name>\w[\w./-]*)"),
)
_ENVIRONMENT = re.compile(r"\\(?:begin|(?P<end>end))\{(?P<name>[\w*]+)\}")
_ELEMENT = re.compile(r"<(?P<end>/)?(?P<name>[A-Za-z][\w.:-]*+)(?>=>|[^<>])*+(?<!/)>")
_WRAPS_THE_PAGE = re.compile(
    r"if\w*|unless|case|for|block|with|macro|call|raw|verbatim|autoescape|spaceless|cache|form"
    r"|(block)?trans(late)?|paginate|alert|callout|notice|(block)?quote|columns?|steps?|expand"
)
_MARKED_AS_CODE = re.compile(
    r"""\btranslate=["']?no|\bclass=["']?(?:[\w -]* )?"""
    r"(?:mermaid|math|notranslate|code|language-\w+)(?![\w-])"
)


def mask_templates(page: Masked) -> None:
    """Mask the tags and formulas, and the code between a pair of tags."""
    code = [found.span() for found in _CODE.finditer(page.text)]
    code += [(first.start(), last.end()) for _, first, last in _pairs(_ENVIRONMENT, page.text)]
    for name, first, last in _pairs(_ELEMENT, page.text):
        if CODE.fullmatch(name) or (name in ("div", "span") and _MARKED_AS_CODE.search(first[0])):
            code.append((first.end(), last.start()))
    for tags in _TEMPLATE_TAGS:
        for name, first, last in _pairs(tags, page.text):
            if CODE.fullmatch(name):
                code.append((first.start(), last.end()))
            elif not any(each.fullmatch(name) for each in (_WRAPS_THE_PAGE, ADMONITION, CONTAINER)):
                page.doubt([(first.start(), last.end())])
    page.hide(code)


def _pairs(tags: re.Pattern[str], text: str) -> Iterator[tuple[str, re.Match[str], re.Match[str]]]:
    """Pair each closing tag with the nearest open one of its name, and yield the name first."""
    unclosed = defaultdict[str, list[re.Match[str]]](list)
    for tag in tags.finditer(text):
        alike = unclosed[name := tag["name"].lower()]
        if not tag["end"]:
            alike.append(tag)
        elif alike:
            yield name, alike.pop(), tag
