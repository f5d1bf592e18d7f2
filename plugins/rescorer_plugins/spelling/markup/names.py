"""Tells from the name of a directive, an element or a template's tag what it holds.

Any site may define its own, so a name that is in none of these patterns tells nothing.
"""

import re

ADMONITION = re.compile(
    """admonition|attention|caution|centered|danger|deprecated|details|error|hint|important|info
    |note|rubric|seealso|sidebar|tip|todo|topic|version(added|changed|removed)|warning""",
    re.VERBOSE,
)
"""Both the argument and the content are prose."""

CONTAINER = re.compile(
    r"""(auto)?(attribute|class|data|decorator|exception|function|method|module|property)
    |classmethod|staticmethod|compound|confval|container|describe|dropdown|envvar|epigraph|figure
    |glossary|highlights|hlist|list-table|table|object|only|option|cmdoption|pull-quote|margin
    |(group-)?tabs?|tab-(set|item)|card|grid(-item)?(-card)?|div|exercise|solution
    |(py|c|cpp|js|rst|http|std|prf):[\w:]+""",
    re.VERBOSE,
)
"""The argument may be code, and the content is prose."""

CODE = re.compile(
    r"""(\w*[-_.:]?(code|script|snippet|highlight|mermaid|plantuml|graphviz|katex|latex|math)
      |pre|kbd|samp|tt|style(sheet)?|schema|console|terminal|shell|toctree|autosummary|doctest
      |(literal)?include|eval-rst|csv-table|json|yaml|toml
    )([-_]?(block|cell|editor|sample|toggle))?""",
    re.VERBOSE | re.IGNORECASE,
)
"""The content is code."""
