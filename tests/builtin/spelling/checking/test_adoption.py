"""Phasing the checker in: baselines, changed lines, levels, and deciding on each finding."""

import json
import shutil
from pathlib import Path

import pytest
from trees import create

from samples import git

pytestmark = pytest.mark.usefixtures("en")

STORED = Path(__file__).parents[3] / "stored" / "baseline-1"
OLD, NEW = "We recieve the data.\n", "They seperate the files.\n"


@pytest.fixture
def found(cli):
    git("init")

    def check(*arguments):
        findings = json.loads(cli("check", "--json", *arguments, status=None).out)["findings"]
        return [(each["file"], each["line"], each["original"]) for each in findings]

    return check


def commit():
    git("add", ".")
    git("commit", "-m", "Save")


@pytest.mark.parametrize(
    ("files", "new"),
    [
        ({"a.md": f"A title\n\n{OLD}"}, []),
        ({"a.md": "And so we recieve all of the data.\n"}, []),
        ({"docs/b.md": OLD}, []),
        ({"a.md": f"{NEW}\n{OLD}"}, [("a.md", 1, "seperate")]),
        ({"a.md": f"You will recieve a mail.\n\n{OLD}"}, [("a.md", 1, "recieve")]),
        ({"a.md": OLD, "b.md": OLD}, [("b.md", 1, "recieve")]),
    ],
    ids=["moved", "edited", "renamed", "another word", "once more", "copied"],
)
def test_a_baseline_hides_only_what_it_records(cli, found, files, new):
    create({"a.md": OLD})
    assert "recorded in old.json" in cli("check", ".", "--write-baseline", "old.json").err
    Path("a.md").unlink()
    create(files)
    assert found(".", "--baseline", "old.json") == new


def test_a_baseline_works_from_any_folder_and_keeps_other_files(cli, found, monkeypatch):
    create({"a.md": OLD, "docs/b.md": OLD})
    cli("check", ".", "--write-baseline", "old.json")
    monkeypatch.chdir("docs")
    create({"b.md": NEW})
    cli("check", ".", "--write-baseline", "../old.json")
    assert found("..", "--baseline", "../old.json") == [] and len(found("..")) == 2


def test_a_fix_leaves_what_the_baseline_hides(cli):
    create({"a.md": OLD})
    cli("check", "a.md", "--write-baseline", "old.json")
    create({"a.md": f"{NEW}\n{OLD}"})
    cli("check", "a.md", "--fix", "--baseline", "old.json")
    assert Path("a.md").read_text() == f"They separate the files.\n\n{OLD}"


def test_a_stored_baseline_opens(found):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    assert len(found(".")) == 3 and found(".", "--baseline", "baseline.json") == []


def test_a_file_that_is_no_baseline_is_refused_and_kept(refused):
    create({"a.md": OLD, "package.json": "{}"})
    for option in "--baseline", "--write-baseline":
        assert "package.json: not a baseline" in refused("check", "a.md", option, "package.json")
    assert "absent.json" in refused("check", "a.md", "--baseline", "absent.json")
    assert Path("package.json").read_text() == "{}"


def test_since_reports_only_the_lines_of_the_branch(cli, found):
    filler = "".join(f"This is line {n}.\n\n" for n in range(5))
    create({"a.md": OLD, "b.md": filler + OLD, "c.md": OLD})
    commit()
    git("tag", "base")
    cli("check", ".", "--since", "base")
    git("mv", "b.md", "moved.md")
    create({"a.md": f"{NEW}\n{OLD}"})
    commit()
    create({"untracked.md": OLD})
    assert found(".", "--since", "base") == [
        ("a.md", 1, "seperate"),
        ("untracked.md", 1, "recieve"),
    ]


def test_since_starts_where_the_branches_part(found):
    create({"a.md": OLD})
    commit()
    git("checkout", "-b", "trunk")
    create({"a.md": "We receive the data.\n"})
    commit()
    git("checkout", "-b", "topic", "HEAD~")
    assert found(".", "--since", "trunk") == []


def test_since_needs_a_repository_and_a_revision(refused):
    create({"a.md": OLD})
    assert "in no git repository" in refused("check", ".", "--since", "main")
    git("init")
    commit()
    assert "fetch the history" in refused("check", ".", "--since", "absent")


@pytest.mark.parametrize(
    ("text", "passing", "failing"),
    [
        (OLD, "never", "confident"),
        ("```\ncalcualte_total(items)\n```\n", "confident", "non-word"),
        ("He bought to apples.\n", "likely", "doubtful"),
    ],
)
def test_fail_on(cli, text, passing, failing):
    create({"a.md": text})
    cli("check", "a.md", "--fail-on", passing)
    assert cli("check", "a.md", "--fail-on", failing, status=1).out


def test_exclude_adds_to_the_settings(found):
    create(dict.fromkeys(["a.md", "b.md", "old/c.md", "d.txt"], OLD))
    create({"rescorer.toml": 'exclude = ["b.md"]'})
    assert found(".", "--exclude", "old/", "--exclude", "*.txt") == [("a.md", 1, "recieve")]


def test_the_user_picks_types_and_skips_fixes(cli):
    create({"a.py": 'print("Could not retreive the file")\n', "b.md": f"{NEW}\n{OLD}"})
    result = cli("check", "-i", "a.py", "b.md", stdin="?\n1\ne\nsplit\ns\n", status=1)
    assert '> print("Could not >>retreive<< the file")' in result.err
    assert Path("a.py").read_text() == 'print("Could not retrieve the file")\n'
    assert Path("b.md").read_text() == f"They split the files.\n\n{OLD}"
    assert result.out.startswith('b.md:3:4: "recieve"') and "2 fixed" in result.err


def test_the_user_lists_words_and_rejects_edits_once(cli, found):
    create({"pyproject.toml": "[tool.rescorer]\nthreshold = 0.8  # Ours\n"})
    create(dict.fromkeys(["a.md", "b.md"], f"{OLD}\nIs their a bus to the station?\n"))
    cli("check", "-i", ".", stdin="w\nr\n")
    assert Path("pyproject.toml").read_text() == (
        '[tool.rescorer]\nthreshold = 0.8  # Ours\nwords = ["recieve"]\n'
        'reject = ["their -> there"]\n'
    )
    assert found(".") == []


@pytest.mark.parametrize("answers", ["1\nq\n", "1\n"])
def test_quitting_keeps_the_fixes_so_far(cli, answers):
    create({"a.md": f"{NEW}\n{OLD}"})
    cli("check", "-i", "a.md", stdin=answers, status=1)
    assert Path("a.md").read_text() == f"They separate the files.\n\n{OLD}"


def test_an_identifier_is_not_offered_a_fix(cli):
    create({"a.py": (text := "def calcualte_total(items):\n    return sum(items)\n")})
    assert "[1]" not in cli("check", "-i", "a.py", stdin="1\ns\n", status=1).err
    assert Path("a.py").read_text() == text


def test_writing_a_baseline_again_resolves_a_merge_conflict(cli, found, refused):
    create(dict.fromkeys(["a.md", "b.md", "c.md"], OLD))
    cli("check", ".", "--write-baseline", "old.json")
    *top, a, b, c, end = Path("old.json").read_text().splitlines()
    lines = *top, a, "<<<<<<< HEAD", b.rstrip(","), "=======", c, ">>>>>>> topic", end
    create({"old.json": "\n".join(lines)})
    assert "merge conflict" in refused("check", ".", "--baseline", "old.json")
    cli("check", "a.md", "--write-baseline", "old.json")
    assert found(".", "--baseline", "old.json") == []
