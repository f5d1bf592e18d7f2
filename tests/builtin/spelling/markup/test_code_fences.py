"""Which lines of tildes and backticks enclose code in a plain text."""

import pytest

import rescorer
from rescorer_plugins.spelling.markup.code_fences import without_code


@pytest.mark.parametrize(
    "text",
    [
        "One.\n~~~\nTake teh bus.\n~~~\nTwo.",
        "One.\r\n\r\n~~~~~~\r\n\r\n    Take teh bus.\r\n\r\n~~~~~~\r\n",
        "Travel\n~~~~~~\n\nTake teh bus.\n\n    fare = 2\n\nArrival\n~~~~~~~\n",
        "Travel\n~~~~~~\nTake teh bus (it costs $2).\n\nArrival\n~~~~~~~\n",
        "~~~ Chapter One ~~~\nTake teh bus.\n~~~\n",
        "~~~ the first day\nTake teh bus.\n~~~\n",
        "~~~\nTake teh bus.\n```\nteh = 1\n```\n~~~\n",
        "Travel\n~~~\nTake teh bus.\n\n~~~\nteh = 1\n~~~\n",
    ],
)
def test_prose_between_rules_and_underlines_is_checked(en, text):
    assert [finding.start for finding in rescorer.check(text)] == [text.index("teh")]


@pytest.mark.parametrize(
    "block",
    [
        "```\ntake teh bus\n```",
        "```\n~~~\n\ntake teh bus\n```",
        "~~~text\ntake teh bus\n~~~",
        '~~~ python title="a.py"\n\nimport recieve\n~~~',
        "~~~ {.r}\nrecieve\n~~~",
        "~~~\nimport recieve\nprint(recieve)\n~~~",
        "~~~\r\n$ git comit\r\n~~~",
        "> ~~~\n> server:\n>   adress: here\n> ~~~",
    ],
)
def test_code_is_blanked(block):
    assert without_code(f"Before.\n{block}\nAfter.") == f"Before.\n{'0' * len(block)}\nAfter."
