"""A fix changes only prose. Documents are shuffled from blocks whose code has the same slip."""

import json
import re
from itertools import count
from pathlib import Path
from random import Random

import pytest
from fragments import BLOCKS, MARKDOWN

from rescorer import RescorerError
from rescorer.plugin_api import FROZEN, markup_named
from rescorer.plugins.registry import registry
from rescorer_plugins.spelling.markup import markdown, syntax_trees

SENTENCE = "We recieve the data in a seperate file."
# The corrector leaves a word alone if a digit or a sign of code touches it.
FREE_SLIP = re.compile(r"""(?<!\S)(?:[a-z]+/)?[^\w\s]*(recieve)[^\w\s]*(?!\S)""")


def document(name: str, blocks: list[str], line_end: str = "\n") -> str:
    """Join blocks. The result still has the placeholders of prose and code."""
    if name != "notebook":
        return "\n\n".join(["", *blocks, ""]).replace("\n", line_end)
    cells = [
        {"cell_type": "markdown" if block in MARKDOWN else "code", "source": block.splitlines(True)}
        for block in blocks
    ]
    return json.dumps({"cells": cells}, indent=1)


def filled(text: str, prose: str = SENTENCE, code: str = "recieve") -> str:
    return text.replace("PROSE", prose).replace("CODE", code)


def shuffled(name: str, seed: int) -> str:
    random = Random(seed)
    blocks = BLOCKS[name] + MARKDOWN * (name == "notebook")
    return document(name, random.sample(blocks, len(blocks)), random.choice(["\n", "\r\n"]))


def with_editable_slips_marked(name: str, text: str) -> str:
    """Put each slip in capitals that the markup would let a fix change."""
    marked = list(text)
    for passage in markup_named(name).passages(text):
        for slip in FREE_SLIP.finditer(passage.text) if passage.room != FROZEN else ():
            if (start := passage.place(slip[1], slip.start(1), text)) is not None:
                marked[start : start + len(slip[1])] = slip[1].upper()
    return "".join(marked)


def check(name: str, text: str) -> None:
    expected = filled(text, SENTENCE.replace("recieve", "RECIEVE"))
    assert with_editable_slips_marked(name, filled(text)).split("\n") == expected.split("\n")


def test_every_markup_has_blocks():
    assert {*BLOCKS} >= {*registry().entries("markup")}


@pytest.mark.parametrize("name", BLOCKS)
def test_all_prose_and_no_code_may_be_edited(name):
    for block in BLOCKS[name]:
        check(name, document(name, [block]))
    for seed in range(10):
        check(name, shuffled(name, seed))


@pytest.mark.usefixtures("en")
def test_a_fix_changes_no_byte_of_code(cli):
    suffixes = {name: suffix for name in BLOCKS for suffix in markup_named(name).suffixes[:1]}
    texts = {Path(f"a{suffix}"): shuffled(name, 10) for name, suffix in suffixes.items()}
    for path, text in texts.items():
        path.write_bytes(filled(text).encode())
    cli("check", "--fix", "--threshold", 0.5, ".", status=None)
    # A word that is also a name in the code need not be fixed in the prose.
    fixed = re.compile(r"We rec(?:ie|ei)ve the data in a separate file\.")
    for path, text in texts.items():
        assert fixed.sub("PROSE", path.read_bytes().decode()) == filled(text, "PROSE")


@pytest.mark.parametrize("window", [200, 1000])
def test_long_markdown_is_read_in_windows(monkeypatch, window):
    monkeypatch.setattr(markdown, "_WINDOW", window)
    for seed in range(5):
        check("markdown", shuffled("markdown", seed))
    for line in "- PROSE `CODE`\n", "| PROSE | `CODE` |\n", "> *PROSE*\n", "    the CODE\n":
        check("markdown", line * 100)


def test_deep_lists_are_refused():
    def lists(depth):
        return "".join(f"{'  ' * n}- Some words.\n\n" for n in range(depth))

    assert len([*markup_named("rst").passages(lists(90))]) == 90
    for text in lists(130), "- " * 130 + "a":
        with pytest.raises(RescorerError, match="nested too deeply"):
            [*markup_named("rst").passages(text)]


def test_a_parse_ends_when_its_time_is_up(monkeypatch):
    monkeypatch.setattr(syntax_trees, "thread_time", count().__next__)
    with pytest.raises(RescorerError, match="too broken"):
        [*markup_named("c").passages("/* a " * 2_000)]


def test_very_many_unclosed_brackets_are_refused():
    with pytest.raises(RescorerError, match="too broken"):
        [*markup_named("javascript").passages("(" * 30_000)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("python", "a = 1\n" + "# Some words.\n" * 20_000),
        ("rst", "Some *words. " * 20_000),
        ("html", "<p>" + "Some words. " * 20_000 + "<a b='" * 20_000),
    ],
    ids=lambda value: value[:6],
)
def test_long_runs_are_read(name, text):
    assert sum(each.text.count("words") for each in markup_named(name).passages(text)) == 20_000
