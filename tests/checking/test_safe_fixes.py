"""`correct` and `check --fix` change only prose, and no word that is a name in code."""

import json
import random
import subprocess
from pathlib import Path

import pytest

import rescorer
from rescorer.checking import fix_job, plans
from rescorer.checking.documents import Document
from rescorer.checking.file_job import CheckedFile
from rescorer.checking.findings import Finding
from rescorer.checking.names import names_in
from rescorer.correction import excerpts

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
        ('"""\nand so we all say it"""\na', "a"),
        ("rm a/*; b", "rm a b"),
        ("fn a<'b>(c: &'b D)", "fn a b c d"),
    ],
)
def test_names_are_not_in_comments_or_sentences(source, names):
    assert {*names_in(source)} == {*names.split()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rb", "puts recieve\n"),
        ("Makefile", "all: recieve\n"),
        ("a.yaml", "recieve: true\n"),
        ("a.unheard", "let recieve = f(1);\n"),
        ("script", "#!/usr/bin/perl\nprint recieve\n"),
    ],
)
def test_correct_only_suggests_in_code_and_data_that_it_cannot_parse(cli, name, text):
    Path(name).write_text(text)
    assert "--markup text" in cli("correct", name, "--in-place").err
    assert Path(name).read_text() == text
    assert "receive" in cli("correct", name, "--markup", "text").out


@pytest.mark.parametrize("name", ["essay", "test.en", "film.srt", "answers.csv"])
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
