"""The rules of docs/architecture.md that import-linter cannot state."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

from samples import ROOT

HOST = sorted((ROOT / "rescorer").rglob("*.py"))
MODULES = {
    ".".join(path.relative_to(base).with_suffix("").parts).removesuffix(".__init__"): path
    for base, package in ((ROOT, "rescorer"), (ROOT / "plugins", "rescorer_plugins"))
    for path in (base / package).rglob("*.py")
}


def nodes(path, kind):
    return [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kind)]


def imported(path):
    """Every module that a file imports, in a function or under TYPE_CHECKING too."""
    for node in nodes(path, ast.Import):
        yield from (alias.name for alias in node.names)
    for node in nodes(path, ast.ImportFrom):
        for name in (f"{node.module}.{alias.name}" for alias in node.names):
            yield name if name in MODULES else node.module


def test_no_file_is_in_a_cycle_of_imports():
    graph = {name: {*imported(path)} & MODULES.keys() for name, path in MODULES.items()}
    assert len([*TopologicalSorter(graph).static_order()]) == len(MODULES)


def test_the_host_names_no_language_but_its_default_and_no_plugin_of_one():
    named = re.compile(r"\Aen\Z|(?<!z/)\b(zh|jieba|english|chinese)\b|\bhf:|[\u4e00-\u9fff]{2}")
    found = [
        (path.name, node.value)
        for path in HOST
        if path.parent.name != "testing"  # Its awkward texts are in several scripts.
        for node in nodes(path, ast.Constant)
        if isinstance(node.value, str) and named.search(node.value)
    ]
    assert found == [("defaults.py", "en")]


def test_the_host_names_no_application_outside_its_two_front_doors():
    named = re.compile(
        r"\b(asr|speech|translation|pinyin|hanzi|trends|homophones)\b|\Aspelling\Z|app spelling"
        r"|rescorer_plugins\.|(`|rescorer )(check|correct|decode|ispell|lsp|measure|revise|serve)\b"
    )
    found = [
        (path.name, node.value)
        for path in HOST
        if path not in (MODULES["rescorer"], MODULES["rescorer.plugin_api"])
        for node in nodes(path, ast.Constant)
        if isinstance(node.value, str) and named.search(node.value)
    ]
    assert found == []


def test_a_name_stands_for_one_class():
    """The bodies of HTTP are named like the objects that they carry, and KenLM names its own."""
    files = [path for path in HOST if path.name not in ("schemas.py", "kenlm.py")]
    classes = (each.name for path in files for each in nodes(path, ast.ClassDef))
    assert [name for name, count in Counter(classes).items() if count > 1] == []


def test_a_possessive_repeat_of_a_group_is_atomic():
    """Before Python 3.11.5, as in Debian 12, `(?:ab)*+` keeps the `a` of a repeat that fails."""
    token = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\((\?>)?|\)([*+?]\+|\{[\d,]*\}\+)?")
    for path in MODULES.values():
        for line in path.read_text().splitlines():
            are_atomic = []
            for found in token.finditer(line):
                if found[0][0] == "(":
                    are_atomic.append(bool(found[1]))
                elif found[0][0] == ")":
                    is_atomic = are_atomic and are_atomic.pop()
                    assert is_atomic or not found[2], f"{path}: {line}"
