"""`correct` and `check --fix` change only prose, and no word that is a name in code."""

import json
import random
import subprocess
from pathlib import Path

import pytest

import rescorer
from rescorer.plugins.markups import markup_named
from rescorer_plugins.spelling.checking import fix_job, plans
from rescorer_plugins.spelling.checking.documents import Document
from rescorer_plugins.spelling.checking.file_job import CheckedFile
from rescorer_plugins.spelling.checking.findings import Finding
from rescorer_plugins.spelling.checking.names import names_of
from rescorer_plugins.spelling.checking.project import Project
from rescorer_plugins.spelling.correction import excerpts

FIXES = {
    "recieve": "receive",
    "seperate": "separate",
    "retreive": "retrieve",
    "acheive": "achieve",
    "recomend": "recommend",
}
# Each is a file with a comment or a paragraph, and with a name and a string in its code.
PROGRAMS = {
    "a.py": '# {prose}\n{name} = "Cannot {string} it"\nprint({name}+1)\n',
    "b.go": 'package b\n\n// {prose}\nfunc {name}() string {{ return "Cannot {string} it" }}\n',
    "c.js": "/* {prose} */\nconst {name} = 'Cannot {string} it';\n",
    "d.rs": "/// {prose}\nfn {name}<'a>(x: &'a str) {{ panic!(\"Cannot {string} it\") }}\n",
    "e.sh": '# {prose}\n{name}="Cannot {string} it"\n',
    "f.c": '// {prose}\n#define {name} "Cannot {string} it"\n',
}


def create(files):
    subprocess.run(["git", "init", "-q"], check=True)
    for name, text in files.items():
        Path(name).write_text(text)


@pytest.fixture(params=["check", "correct"])
def fix(request, cli):
    def run(*names):
        if request.param == "check":
            return cli("check", "--fix", *names, status=None)
        return [cli("correct", name, "--in-place") for name in names]

    return run


@pytest.mark.parametrize("seed", range(4))
def test_a_fix_changes_only_prose_and_no_name_of_the_project(fix, seed):
    chance = random.Random(seed)
    *typos, name, far_name = chance.sample([*FIXES], len(FIXES))
    before, after = {"g.rb": f"def {far_name}(x)\n  x\nend\n"}, {}
    files = [*chance.sample([*PROGRAMS.items()], 2), ("h.md", "{prose}\n\n    {name} {string}\n")]
    for (path, form), typo in zip(files, typos, strict=True):
        prose = "We {} the data. You can {} it now. They {} the result."
        words = chance.sample([typo, name, far_name], 3)
        meant = [FIXES[word] if word == typo else word for word in words]
        before[path] = form.format(prose=prose.format(*words), name=name, string=typo)
        after[path] = form.format(prose=prose.format(*meant), name=name, string=typo)
    create(before)
    fix(*before)
    assert {path: Path(path).read_text() for path in before} == before | after


def test_a_name_in_a_comment_is_reported_and_not_fixed(cli, fix):
    create({"a.go": (text := "// Adress is the place of a user.\ntype Adress struct{}\n")})
    fix("a.go")
    assert Path("a.go").read_text() == text
    assert "Adress" in cli("check", "a.go", status=1).out
    [edit] = json.loads(cli("correct", "a.go", "--json").out)["suggestions"]
    assert edit["replacement"] == "Address"


def test_a_real_word_that_is_a_name_is_not_fixed():
    comment = "# Is their a bus to the station?\n"
    assert "there" in rescorer.correct(comment, markup="python").text
    assert not rescorer.correct(comment + "their = 1\n", markup="python").edits


def test_the_names_of_a_notebook_are_those_of_its_code():
    cells = [("markdown", "We recieve teh data."), ("code", "x = 1\nrecieve = x + 1")]
    text = json.dumps({"cells": [{"cell_type": kind, "source": each} for kind, each in cells]})
    assert rescorer.correct(text, markup="notebook").text == text.replace("teh", "the")


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("a = b # don't c\nd('e')", "a b d e"),
        ('a("b c") // d\n/* e\nf */ g', "a g"),
        ('"""a\nb""" c', "c"),
        ("#define A 0x1f", "define a"),
        ("a: 1\nb: it's all of what we say\nc = d", "a c d"),
        ("- and so we all say it\n- a", "a"),
        ("rm a/*; b", "rm a b"),
        ("fn a<'b>(c: &'b D)", "fn a b c d"),
    ],
)
def test_names_are_not_in_comments_or_sentences(source, names):
    assert {*names_of(source, markup_named("yaml"))} == {*names.split()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fr.po", 'msgid "We could not recieve the file"\nmsgstr ""\n'),
        ("a.org", "#+begin_src sh\nmake recieve\n#+end_src\n"),
        ("a.unheard", "let recieve = f(1);\n"),
        ("script", "#!/usr/bin/unheard\nprint recieve\n"),
    ],
)
def test_correct_only_suggests_in_code_and_data_that_it_cannot_parse(cli, name, text):
    Path(name).write_text(text := f"{text}\nWe recieve it.\n")
    assert "--markup text" in cli("correct", name, "--in-place").err
    assert Path(name).read_text() == text
    assert "receive" in cli("correct", name, "--markup", "text").out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rb", "puts recieve\n# We seperate the data.\n"),
        ("Makefile", "all: recieve\n# We seperate the data.\n"),
        ("a.yaml", "recieve: true\n# We seperate the data.\n"),
        ("a.adoc", "We seperate the data.\n\n----\nmake recieve\n----\n"),
        ("script", "#!/usr/bin/perl\nprint recieve\n# We seperate the data.\n"),
    ],
)
def test_both_fix_only_the_prose_of_any_language(fix, name, text):
    create({name: text})
    fix(name)
    assert Path(name).read_text() == text.replace("seperate", "separate")


@pytest.mark.parametrize("name", ["essay", "test.en", "film.srt", "answers.csv", "part.1"])
def test_correct_takes_prose_under_any_name(cli, name):
    Path(name).write_text("1\n00:00:01,000 --> 00:00:02,000\nWe recieve it.\n")
    assert "receive" in cli("correct", name).out


def test_both_keep_to_the_wishes_of_the_project(fix):
    settings = 'words = ["recieve"]\nreject = ["seperate -> separate"]'
    text = "We recieve it. We seperate it. We acheive it. We retreive teh data.\n\n"
    text += "Take teh bus. <!-- rescorer: ignore -->\n"
    text += "\n> Take teh train.\n"
    other = "[codespell]\nignore-words-list = acheive\nignore-regex = ^>.*"
    create({"rescorer.toml": settings, ".codespellrc": other, "a.md": text})
    fix("a.md")
    assert Path("a.md").read_text() == text.replace("retreive teh", "retrieve the")


def test_a_waiver_holds_across_the_sections_of_a_long_text(cli, monkeypatch):
    monkeypatch.setattr(excerpts, "_SECTION_LENGTH", 40)
    lines = "Take teh bus.\n\n" * 9
    waived = f"rescorer: ignore-start\n\n{lines}rescorer: ignore-end\n\n"
    fixed = lines.replace("teh", "the")
    assert cli("correct", stdin=lines + waived + lines).out == fixed + waived + fixed


def test_a_second_fix_changes_nothing_and_the_diff_is_the_fix(cli):
    """The fewer times a project has a typo, the surer is its fix."""
    sentences = "We recieve teh data.", "Teh server can recieve it.", "It wil recieve thier mail."
    files = {f"{n}.md": f"{sentences[n % 3]}\n" for n in range(9)}
    create(files)
    diff = cli("check", ".", "--diff", status=1).out
    subprocess.run(["git", "apply", "-p0"], input=diff, text=True, check=True)
    patched = {name: Path(name).read_text() for name in files}
    create(files)
    cli("check", ".", "--fix", status=None)
    assert {name: Path(name).read_text() for name in files} == patched != files
    assert "fixed" not in cli("check", ".", "--fix", status=None).err


def test_a_fix_that_the_next_round_would_undo_is_withdrawn():
    def found(text, **edits):
        places = [(text.index(old), old, new) for old, new in edits.items()]
        sure = [Finding(n, n + len(a), a, (b,), "confident", "", 1.0, "") for n, a, b in places]
        return CheckedFile(Document(text), sure, 1.0)

    draft = fix_job.Draft(found("aa bb cc", aa="xxxx", bb="y"))
    assert draft.revise() and draft.document.text == "xxxx y cc"
    draft.latest = found("xxxx y cc", y="bb", cc="z")
    assert draft.revise() and draft.document.text == "xxxx bb z"
    draft.latest = found("xxxx bb z", bb="y")
    assert not draft.revise()


@pytest.mark.parametrize("options", [[], ["--fix"]])
def test_a_failure_in_one_file_names_it_and_spares_the_others(cli, monkeypatch, options):
    create({"a.md": "Take teh bus.", "b.md": "Fail here.", "c.md": "Take teh train."})
    verdict = plans.Plan.verdict
    monkeypatch.setattr(
        plans.Plan, "verdict", lambda *a: [][0] if "Fail" in a[0].document else verdict(*a)
    )
    result = cli("check", ".", *options, status=2)
    assert "error: b.md: its check failed (IndexError" in result.err
    assert (result.out + result.err).count('"teh" should be') == 2


def test_an_output_may_be_a_file_of_the_project(cli):
    create({"a.md": "Take teh bus.", "b.md": "Old."})
    cli("correct", "a.md", "-o", "b.md")
    assert Path("b.md").read_text() == "Take the bus."


def test_files_with_no_project_know_the_names_of_each_other(cli):
    Path("a.md").write_text("We recieve teh data.")
    Path("b.py").write_text("recieve = 1")
    cli("check", ".", "--fix", status=1)
    assert Path("a.md").read_text() == "We recieve the data."


def test_a_heading_that_another_file_links_to_is_not_fixed(fix):
    create({"a.md": "# We recieve teh data\n", "b.md": "See [this](a.md#we-recieve-teh-data).\n"})
    fix("a.md")
    assert "recieve" in Path("a.md").read_text()


def test_a_possessive_of_either_number_is_reported_with_both():
    [finding] = rescorer.check("the teachers lounge")
    assert finding.level == "likely" and {*finding.replacements[:2]} == {"teacher's", "teachers'"}


@pytest.mark.parametrize(
    "code",
    [
        "import foo\nrecieve = 1\nprint recieve",
        "print(recieve + 1)",
        "Host buidl\n    HostName buidl\n    User deploi",
        "[metadata]\nname = recieve",
        "    pip install recieve",
        "    make recieve",
        "Type this in the shell:\n  make recieve",
        "$ make recieve",
        'git commit -m "We recieve the data."',
        ".. code-block:: text\n\n   We recieve the data.",
    ],
)
def test_code_in_plain_text_stays_and_the_prose_beside_it_is_fixed(cli, code):
    text = f"Take teh bus.\n\n{code}\n\nTake teh train.\n"
    fixed = text.replace("teh", "the")
    assert cli("correct", stdin=text).out == fixed
    Path("script").write_text(text)
    cli("check", "--fix", "script", status=None)
    assert Path("script").read_text() == fixed


def test_code_in_plain_text_is_reported():
    [finding] = rescorer.check("name = recieve")
    assert (finding.level, finding.replacements[0]) == ("non-word", "receive")


@pytest.mark.parametrize(
    "text",
    [
        "recieve",
        "    We recieve the data from\n    the server.",
        "- the data that we\n  recieve\n- the other data\n- the rest",
        "If x = 1, we recieve the file(s).",
        "git is how we recieve the data.",
    ],
)
def test_prose_is_not_taken_for_code(text):
    assert rescorer.correct(text).text == text.replace("recieve", "receive")


def test_a_table_that_is_named_is_corrected(cli):
    Path("a.csv").write_text("user_id,note\n1,We recieve it.\n")
    assert "receive" in cli("correct", "a.csv").out


def notebook(code, output=""):
    cell = {"cell_type": "code", "source": code, "outputs": [output]}
    return json.dumps({"cells": [cell]})


HIDDEN = {"src/a.py": "def recieve(): pass"}
NAMING = {
    "class": {"a.js": "export default class Recieve extends Base {}"},
    "java": {"A.java": "public final class Recieve extends Base implements Runnable\n{}"},
    "sql": {"a.sql": "create table if not exists recieve\n(id int);"},
    "division": {"a.py": "x = n // recieve"},
    "division in a notebook": {"a.ipynb": notebook("x = n // recieve")},
    "decrement": {"a.c": "int f() { return n-- > recieve; }"},
    "macro": {"a.c": "#  define recieve 1"},
    "argument": {"a.sh": "run -- recieve"},
    "excluded": HIDDEN | {"rescorer.toml": 'exclude = ["src/"]'},
    "skipped": HIDDEN | {".codespellrc": "[codespell]\nskip = src"},
    "large": {"a.ipynb": notebook("recieve = 1", "0" * 2**20)},
    "latin-1": {"a.c": "/* caf\xe9 */ int recieve;"},
    "script": {"tool": "#!/bin/sh\nrecieve() { :; }"},
    "perl": {"tool": "#!/usr/bin/perl\nsub recieve {}"},
    "vue": {"a.vue": "<script>\nexport default class Recieve extends Base {\n}</script>"},
    "svelte": {"a.svelte": "<script>let recieve</script>"},
    "astro": {"a.astro": "---\nconst recieve = 1\n---"},
    "env": {".env.example": "RECIEVE=1"},
    "definition": {"b.md": "[ref]: a.md#we-recieve"},
    "href": {"b.html": '<a href="a.md#we-recieve">This</a>'},
    "wiki": {"b.md": "[[a#We recieve it]]"},
    "sphinx": {"b.rst": "See :ref:`this <a:We recieve it>`."},
}


@pytest.mark.parametrize("case", NAMING)
def test_a_name_or_a_link_anywhere_in_the_project_spares_its_word(cli, case):
    create({"a.md": "We recieve teh data."})
    for name, text in NAMING[case].items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "latin-1")
    cli("correct", "a.md", "--in-place")
    assert Path("a.md").read_text() == "We recieve the data."


def test_an_excluded_file_is_evidence_only_once_it_is_taken_in():
    create({"a.py": "# The waker.\nwaker = 1", "rescorer.toml": 'exclude = ["a.py"]'})
    assert Project(Path.cwd()).uses("waker") == (0, 0, 1)
    create({"rescorer.toml": ""})
    assert Project(Path.cwd()).uses("waker") == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.go", "// Code generated by protoc. DO NOT EDIT.\npackage a\n// We recieve the data.\n"),
        ("a.js", "/**\n * @generated\n */\n// We recieve the data.\n"),
        ("a.rs", "fn a() {} //~ ERROR cannot recieve the data\n"),
        ("a.rs", "fn a() {}\n//~^ cannot recieve the data\n"),
        ("a.py", 'def p_call(p):\n    """call : we recieve the data"""\n'),
    ],
)
def test_a_comment_that_a_program_reads_or_writes_is_only_reported(cli, name, text):
    create({name: text})
    cli("correct", name, "--in-place")
    result = cli("check", "--fix", name, status=None)
    assert Path(name).read_text() == text
    assert "recieve" in result.out


@pytest.mark.parametrize(
    "hooks",
    [
        "{id: codespell, files: ^docs/}",
        "{id: codespell, files: ^docs/}, {id: codespell, files: py$}",
        "{id: codespell, args: [--config, docs/rc]}",
        "{id: codespell, args: [--toml=docs/a.toml]}",
    ],
)
def test_the_files_and_the_settings_of_a_hook_are_kept_to(cli, hooks):
    Path("docs").mkdir()
    files = {"a.md": "Take teh bus.", "docs/b.md": "Take teh bus."}
    files["docs/rc"] = "[codespell]\nskip = a.md"
    files["docs/a.toml"] = '[tool.codespell]\nskip = "a.md"'
    create(files | {".pre-commit-config.yaml": f"repos: [{{hooks: [{hooks}]}}]"})
    cli("check", "--fix", ".")
    assert "teh" in Path("a.md").read_text() and "teh" not in Path("docs/b.md").read_text()
