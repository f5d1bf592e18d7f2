"""What a project has told codespell, typos or cspell to pass over is passed over.

The tables give what codespell 2.4.3, typos 1.53.0 and cspell 9.8.0 report on the same files.
"""

import json
import re
from pathlib import Path

import pytest
from trees import create

from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.other_checkers import matching
from rescorer_plugins.spelling.checking.settings import find_settings
from rescorer_plugins.spelling.checking.waivers import unwaived
from rescorer_plugins.spelling.checking.walking import Walker

WORD = "recieve"
TREE = ["a.md", "b.txt", "docs/c.md", "docs/old/d.md", "src/outer/lib/e.py", "src/f.rs"]


def codespell(text):
    return {".codespellrc": f"[codespell]\n{text}\n"}


def typos(text):
    return {"typos.toml": text}


def cspell(name="cspell.json", **settings):
    return {name: json.dumps(settings)}


SKIPPED_FILES = [
    (codespell("skip = */outer/*,./docs/*.md"), "cde"),
    (codespell("skip = ./src/*,\n  *.txt"), "bef"),
    (codespell("skip = old,./a.md,*.RS,{b,c}.*"), "ad"),
    (codespell("skip = *outer,[!a-e].*"), "ef"),
    ({"pyproject.toml": '[tool.codespell]\nskip = ["./docs", "*.rs"]'}, "cdf"),
    (typos('files.extend-exclude = ["*.{txt,rs}", "/{docs,src}/{old,new}/"]'), "bdf"),
    (typos('files.extend-exclude = ["*", "!*/", "!*.md"]'), "bef"),
    (typos("type.md.check-file = false\ntype.rust.check-file = false"), "acdf"),
    (typos('[type.mine]\nextend-glob = ["*.{txt,py}"]\ncheck-file = false'), "be"),
    (typos("default.check-file = false\ntype.py.check-file = true"), "abcdf"),
    (typos("") | {"docs/.ignore": "old"}, "d"),
    (typos("files.ignore-dot = false") | {".ignore": "docs"}, ""),
    (cspell(ignorePaths=["*.{txt,rs}", "{docs,src}/{old,outer}"]), "bdef"),
    (cspell(ignorePaths=["**/*.@(py|rs)", "./docs/*.md", "*.(txt|po)"]), "bcef"),
    (cspell(ignorePaths=["outer/", "/old", {"glob": "c.md"}, "a.md # Why"]), "ace"),
    (cspell(".vscode/cspell.json", ignorePaths=["docs/old"]), "d"),
    (cspell(".config/cspell.json", ignorePaths=["src/**"]), "ef"),
    (cspell(globRoot="docs", ignorePaths=["/c.md"]), "c"),
    (cspell(files=["**/*.md", "!docs/old/**"]), "bdef"),
    (cspell(overrides=[{"filename": "**/old/**", "enabled": False}]), "d"),
    (cspell(languageSettings=[{"languageId": "python,rust", "enabled": False}]), "ef"),
    (
        cspell(**{"import": ["./etc/more.json", "@ours/words/cspell-ext.json"]})
        | cspell("etc/more.json", ignorePaths=["../docs/old", "**/*.rs", "*.txt"])
        | cspell("node_modules/@ours/words/cspell-ext.json", ignorePaths=["**/outer/**"]),
        "def",
    ),
    ({"cspell.config.mjs": "export default {\n  // Ours\n  ignorePaths: ['docs'],\n};\n"}, "cd"),
    ({"cspell.config.cjs": "const c = { ignorePaths: ['src'] };\nmodule.exports = c;\n"}, "ef"),
]
# In these texts, @ stands for a typo that is passed over, and % for one that is reported.
SKIPPED_TEXT = [
    (codespell('ignore-regex = ^>.*|"[^"]*"'), '> @\n"@" % "\n% "\n'),
    (codespell("ignore-multiline-regex = BEGIN.*?END"), "%\nBEGIN\n@\nEND\n%\n"),
    (codespell("exclude-file = lines") | {"lines": f"We {WORD}\n"}, "We @ \nThey %\n"),
    (codespell("ignore-sic ="), '"@" [sic] %\n'),
    (codespell(""), "@ # codespell:ignore, as we must\n% # codespell:ignore other\n"),
    (codespell(""), f"@ # codespell:ignore-next-line {WORD}\n@\n%\n"),
    (codespell(""), "# codespell:ignore-next-line\n\n%\n"),
    (typos("default.extend-ignore-re = ['(?Rm)^.*# skip$']"), "%\r\n%\r\n@ # skip\r\n%\r\n"),
    (typos("default.extend-ignore-re = ['(?s)<q>.*?</q>']"), "% <q>\n@\n</q> %\n"),
    (typos("default.extend-ignore-words-re = ['^rec']"), "@\n"),
    (typos("default.extend-ignore-identifiers-re = ['^old_']"), "old_@ new_%\n"),
    (typos("type.md.extend-ignore-re = ['a .*']\ntype.py.extend-ignore-re = ['b .*']"), "a @\nb %"),
    (cspell(ignoreRegExpList=["/^> .*/gm", "note: .*"]), "%\n> @\nNOTE: @\n"),
    (cspell(ignoreRegExpList=["q"], patterns=[{"name": "Q", "pattern": "/<[^]*?>/g"}]), "<\n@> %"),
    (cspell(includeRegExpList=["CStyleComment"]), "@ // %\n@\n"),
    (cspell(overrides=[{"filename": "*.md", "ignoreRegExpList": ["a .*"]}]), "a @\n%\n"),
    (cspell(languageSettings=[{"languageId": "python", "ignoreRegExpList": [".*"]}]), "%\n"),
    (cspell(), "A spell: %\n"),
    (cspell(), "<!-- spell:disable-next-line -->\n@\n%\n"),
    (cspell(), "<!-- cspell:disable-next-line @ -->\n\n@\n%\n"),
    (cspell(), "<!-- cspell:disable-next-line -->\n\n\n%\n"),
    (cspell(), "<!-- cspell:   disable -->\n@\n<!-- spell:enable -->\n@\n# cSpell:enable\n%\n"),
    (cspell(), "@ <!-- spell-checker::disable-line -->\n%\n"),
    (cspell(), f"@\n<!-- cspell:ignore-words other;{WORD}; -->\n"),
    (cspell(), f"@\n<!-- LocalWords: {WORD} -->\n"),
    (cspell(), "<!-- cspell:ignoreRegExp /'.*'/g -->\n'@' %\n"),
    (cspell(), f"@\n```js\n// cspell:ignore {WORD}\n```\n"),
    (cspell(), "```js\n// cspell:disable\n@\n// cspell:enable\n%\n```\n%\n"),
]


def checked():
    return "".join(sorted(Path(f.path).stem for f in Walker(find_settings).files(TREE)))


def remaining(template):
    """Find each typo of a template, and return the levels of those that are not waived."""
    text, marks = re.sub("[@%]", WORD, template), re.finditer("[@%]", template)
    starts = [mark.start() + n * (len(WORD) - 1) for n, mark in enumerate(marks)]
    found = [Finding(n, n + len(WORD), WORD, ("receive",), "confident", "", 1, "") for n in starts]
    kept = unwaived(text, found, find_settings().borrowed, str(Path("a.md").resolve()))
    levels = {finding.start: finding.level for finding in kept}
    return [levels.get(start) for start in starts]


@pytest.mark.parametrize(("settings", "skipped"), SKIPPED_FILES)
def test_skipped_files(settings, skipped):
    create(dict.fromkeys(TREE, WORD) | settings)
    expected = [name for name in TREE if Path(name).stem not in skipped]
    assert [file.path for file in Walker(find_settings).files(TREE)] == expected
    assert {file.path for file in Walker(find_settings).files(["."])} & {*TREE} == {*expected}


@pytest.mark.parametrize(("settings", "template"), SKIPPED_TEXT)
def test_skipped_text(settings, template):
    create(settings)
    marks = re.findall("[@%]", template)
    assert remaining(template) == [None if mark == "@" else "confident" for mark in marks]


def test_the_settings_of_hooks_and_of_the_editor():
    hooks = """
    repos:
      - hooks:
          - {id: codespell, exclude: ^docs/old/, args: [-S, "*.rs", --skip=src/outer, -Lteh]}
          - {id: another, exclude: md}
    """
    create(dict.fromkeys(TREE, "") | {".pre-commit-config.yaml": hooks})
    create({".vscode/settings.json": '{"cSpell.ignorePaths": ["*.txt"], // Ours\n}'})
    assert checked() == "ac"
    assert [word for each in find_settings().borrowed for word in each.all_words()] == ["teh"]


def test_a_pattern_for_hidden_files_does_not_skip_the_project():
    create(dict.fromkeys(TREE, "") | codespell("skip = .*"))
    assert checked() == "abcdef"


def test_an_imported_file_is_read_again_when_it_changes():
    create(dict.fromkeys(TREE, "") | cspell(**{"import": "more.json"}))
    for skipped, left in [("docs", "abef"), ("*.md", "bef"), ("src", "abcd")]:
        create(cspell("more.json", ignorePaths=[skipped], **{"import": "./cspell.json"}))
        assert checked() == left


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({"cspell.json": '{"words": 3'}, ""),
        ({"cspell.config.js": "module.exports = { ...require('./more') };"}, ""),
        (cspell(**{"import": "@ours/absent"}), ""),
        (typos("default.extend-ignore-re = ['(?U)a.*']"), ""),
        (typos("default.extend-ignore-re = ['(a|aa)+$']"), "a" * 99 + "!"),
        ({}, "cspell:ignoreRegExp /((a{999}){999}){999}/"),
    ],
)
def test_nothing_is_fixed_if_what_to_skip_is_not_known(settings, text, monkeypatch, caplog):
    monkeypatch.setattr(matching, "_SECONDS", 0.01)
    create(settings)
    assert remaining(f"{text}\n%") == ["likely"] and "is fixed" in caplog.text


@pytest.mark.parametrize(
    "settings", [{"ignorePaths": ["!a.md", "*.md"]}, {"enabledFileTypes": {"markdown": False}}]
)
def test_a_file_that_cspell_skips_only_in_some_runs_is_checked_and_not_fixed(settings):
    create(dict.fromkeys(TREE, "") | cspell(**settings))
    assert "a" in checked() and remaining("%") == ["likely"]


def test_a_quoted_comment_hides_nothing_but_its_own_checker_would_obey_it():
    assert remaining("%\nWrite `cspell:disable` there.\n%") == ["confident", "likely"]
    assert remaining("```\ncspell:disable\n@\n```\n%") == [None, "likely"]
    assert remaining("```\nrescorer: ignore-start\n@\n```\n%") == [None, "confident"]


def test_fix_leaves_what_is_skipped(cli, en):
    text = "Take teh bus.\n"
    files = {"lib/vendor/x/a.md": text, "docs/old/b.md": text, "c.txt": text}
    files["d.md"] = f"<!-- spell:disable-next-line -->\n\n{text}"
    create(files | {"e.md": text} | codespell("skip = */vendor/*,./docs/*.md"))
    create(cspell(".vscode/cspell.json", ignorePaths=["*.{txt,po}"]))
    cli("check", ".", "--fix")
    assert {name: Path(name).read_text() for name in files} == files
    assert Path("e.md").read_text() == "Take the bus.\n"
