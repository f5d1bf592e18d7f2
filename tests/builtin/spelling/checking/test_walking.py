"""A walk finds the files that git lists."""

import os
import random
import shutil
from pathlib import Path

import pytest
from trees import create

from rescorer_plugins.spelling.checking import git as listing
from rescorer_plugins.spelling.checking.patterns import GitPatterns
from rescorer_plugins.spelling.checking.settings import CheckSettings, find_settings
from rescorer_plugins.spelling.checking.walking import Walker
from samples import git

EVERY_FILE = CheckSettings(include=("*", "!.gitignore"))
NAMES = ["a", "b", "ab", "docs", "Z.tmp", "a.tmp", "b.md", "a b", "[a]", "!a", "#a", "a ", "-", "]"]
GLOBS = r"* * ** ** *.md a* *b ? ?? *a*b* [a-Z]*.tmp [!a] [^a]* []a] [a-] [[:upper:]]* [[:no:]] [a"
GLOBS += r" \[a\] \!a \#a [a-c-e] [\]] *** a\ "


def walked(*names, settings=EVERY_FILE):
    return [file.path for file in Walker(lambda _: settings).files(names or ["."])]


def listed(*options):
    paths = git("ls-files", "-z", "--others", *options).split("\0")[:-1]
    return sorted(os.path.normpath(path) for path in paths if not path.endswith(".gitignore"))


def pattern(rng):
    path = "/".join(rng.choices(NAMES + GLOBS.split(), k=rng.choice([1, 1, 1, 2, 2, 3])))
    return (
        rng.choice(["", "", "!"]) + rng.choice(["", "", "/"]) + path + rng.choice([*"/ ", "", ""])
    )


def grow_tree(rng, folder=Path(), depth=3):
    """Make files and folders, and return the folders."""
    folder.mkdir(exist_ok=True)
    names = rng.sample(NAMES, 7)
    for name in names[2 * bool(depth) :]:
        (folder / name).touch()
    inner = (grow_tree(rng, folder / name, depth - 1) for name in names[: 2 * bool(depth)])
    return [folder, *(each for folders in inner for each in folders)]


@pytest.fixture
def repository(monkeypatch):
    git("init", "top")
    monkeypatch.chdir("top")


@pytest.mark.parametrize("seed", range(3))
def test_generated_ignore_files_mean_what_they_do_to_git(repository, monkeypatch, seed):
    rng = random.Random(seed)
    folders = grow_tree(rng)
    for _ in range(15):
        for folder in folders[:3]:
            lines = [pattern(rng) for _ in range(rng.randrange(6))]
            (folder / ".gitignore").write_text(rng.choice(["\n", "\r\n"]).join(lines))
        expected = listed("--exclude-standard")
        assert sorted(map(os.path.normpath, walked())) == expected
        with monkeypatch.context() as patch:
            patch.setenv("PATH", "")
            assert sorted(map(os.path.normpath, walked())) == expected


@pytest.mark.parametrize(
    ("ignored", "expected"),
    [
        ("*\n!*/\n!*.md", ["docs/a.md", "docs/deep/b.md"]),
        ("docs/**/", ["Z.tmp", "a.tmp", "docs/a.md"]),
        ("[a-Z]*.tmp", ["Z.tmp", "docs/a.md", "docs/deep/b.md"]),
    ],
)
def test_patterns_in_and_out_of_a_repository_and_in_exclude(ignored, expected):
    create(dict.fromkeys(["Z.tmp", "a.tmp", "docs/a.md", "docs/deep/b.md"], ""))
    assert walked(settings=EVERY_FILE.updated(exclude=ignored.split())) == expected
    create({".gitignore": ignored})
    assert walked() == expected
    git("init")
    assert walked() == expected


def test_no_pattern_backtracks_for_ever():
    patterns = GitPatterns(("*a" * 30 + "*b", "**/a/" * 30 + "b"))
    assert not patterns.excludes("a" * 200) and not patterns.excludes("a/" * 100)


def test_tracked_files_count_if_they_are_there(repository):
    create(dict.fromkeys(["a.md", "gone.md", "out/b.md", "out/c.md", "sparse/d.md"], ""))
    create({".gitignore": "a.md\nout"})
    git("add", "-f", "a.md", "gone.md", "out/b.md", "sparse")
    git("commit", "-m", "One")
    Path("gone.md").unlink()
    assert walked() == ["a.md", "out/b.md", "sparse/d.md"]
    git("worktree", "add", "../linked")
    git("sparse-checkout", "set", "--sparse-index", "out", folder="../linked")
    assert walked("../linked") == [f"../linked/{name}" for name in ("a.md", "gone.md", "out/b.md")]


def test_another_repository_is_checked_only_if_it_is_named(caplog):
    create(dict.fromkeys(["top/a.md", "top/module/b.md", "top/nested/c.md"], ""))
    create({"top/.gitignore": "a.md"})
    for folder in ("top/module", "top/nested", "top"):
        git("init", folder)
    git("add", ".", folder="top/module")
    git("commit", "-m", "One", folder="top/module")
    git("add", "-f", "module", "a.md", folder="top")
    assert walked("top") == walked() == ["top/a.md"]
    assert "top/module is another repository" in caplog.text and "top/nested is" in caplog.text
    assert walked("top/module", "top/nested") == ["top/module/b.md", "top/nested/c.md"]


def test_the_variables_of_a_hook_do_not_mislead_git(repository, monkeypatch):
    create({"docs/a.md": "", "docs/b.md": "", ".gitignore": "a.md"})
    git("add", "-f", "docs/a.md")
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        monkeypatch.setenv(name, "elsewhere")
    assert walked("docs") == ["docs/a.md", "docs/b.md"]


@pytest.mark.linux
def test_the_configuration_of_a_repository_runs_no_program(repository):
    create({"a.md": "", "../elsewhere/b.md": ""})
    git("add", "a.md")
    git("config", "core.fsmonitor", "touch ran; false")
    git("config", "core.worktree", str(Path("../elsewhere").resolve()))
    assert walked() == ["a.md"] and not [*Path("..").rglob("ran")]


def test_if_git_refuses_the_ignore_files_still_apply(repository, monkeypatch, caplog):
    create({"a.md": "", "b.md": "", ".gitignore": "b.md"})
    monkeypatch.setitem(listing._ENVIRONMENT, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert walked() == ["a.md"] and "safe.directory" in caplog.text


def test_odd_names_and_links(repository):
    create(dict.fromkeys(["-", ":(top)*/a.md", "vendor/b.md", "moved/c.md"], ""))
    git("add", ".")
    shutil.move("moved", "../outside")
    Path("moved").symlink_to("../outside")
    Path("link.md").symlink_to("vendor/b.md")
    assert walked(settings=EVERY_FILE.updated(exclude=["vendor"])) == ["./-", ":(top)*/a.md"]
    assert walked(":(top)*") == [":(top)*/a.md"]


def test_no_settings_apply_from_above_a_repository():
    create({"rescorer.toml": "strict = true", "top/docs/a.md": ""})
    assert find_settings("top/docs").strict
    git("init", "top")
    settings = find_settings("top/docs")
    assert not settings.strict and settings.project == Path("top").resolve()
