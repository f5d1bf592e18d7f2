"""What a project teaches the checker, and what it takes over from other checkers."""

import json
from pathlib import Path

import pytest

import rescorer
from rescorer.runtime.keys import forget_models
from rescorer_plugins.spelling.checking import project
from rescorer_plugins.spelling.correction.corrector import Corrector
from samples import damaged_copies, git

pytestmark = pytest.mark.usefixtures("en")

# On its own, this word looks like a typo of `handler`.
JARGON = "The server passes each request to the handlr for that route.\n"


def create(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def found(cli):
    def check(*arguments, status=None):
        arguments = "check", "--json", *arguments
        findings = json.loads(cli(*arguments, status=status).out)["findings"]
        return [(each["file"], each["original"], each["confidence"]) for each in findings]

    return check


def test_the_words_of_identifiers_are_evidence_wherever_the_file_is_checked(found):
    git("init")
    create({"docs/a.md": JARGON})
    [(_, word, alone)] = found("docs/a.md")
    create({"src/a.py": "def make_handlr(handlrs):\n    return Handlr(handlr=handlrs)\n" * 20})
    assert word == "handlr" and alone > 0.8
    assert found("docs/a.md") == found(".") == found("--only-included", "docs/a.md") == []
    Path("src/a.py").unlink()
    assert found(".") == [("docs/a.md", "handlr", alone)]


def test_an_obvious_typo_made_three_times_is_still_a_typo(found):
    git("init")
    create({f"{n}.md": f"The server will recieve request {n} first.\n" for n in range(3)})
    assert [word for _, word, confidence in found(".") if confidence > 0.9] == ["recieve"] * 3


def test_the_folder_of_the_settings_is_a_project_of_its_own(found):
    git("init")
    create({"a.py": "handlr = handlrs\n" * 50, "a.md": JARGON, "sub/a.md": JARGON})
    create({"sub/rescorer.toml": ""})
    assert [file for file, *_ in found(".")] == ["sub/a.md"]


def test_only_changed_files_are_read_and_searched_again(found, monkeypatch):
    git("init")
    create({"a.md": "Take teh bus.", "b.md": "Some more."})
    before = found(".")
    read, searched, original = [], [], (project.read_document, Corrector.correct_all)
    monkeypatch.setattr(
        project, "read_document", lambda *a, **k: read.append(a[0]) or original[0](*a, **k)
    )
    monkeypatch.setattr(
        Corrector, "correct_all", lambda *a: searched.extend(a[1]) or original[1](*a)
    )
    forget_models()  # This is what a new process would lack.
    create({"b.md": "Something else."})
    assert found(".") == before
    assert [Path(path).name for path in read] == ["b.md"] and searched == ["Something else."]


def test_new_settings_are_not_answered_from_the_cache(found):
    create({"a.md": "Take teh bus.", "words": "teh"})
    assert found("a.md") and not found("a.md", "--words", "words") and found("a.md")


def test_damaged_counts_are_made_again(monkeypatch, tmp_path):
    def counts():
        counted = project.Project(tmp_path / "p")
        return counted.commonest, counted.uses("bus"), counted.usage_of(str(tmp_path / "p/a.md"))

    monkeypatch.setenv("RESCORER_CACHE", "cache")
    create({"p/a.md": "Take the `bus`, the red bus.", "p/b.md": "Some more."})
    expected, [path] = counts(), Path("cache/projects").iterdir()
    assert expected[0]["the"] == 2
    whole = path.read_bytes()
    for damaged in damaged_copies(whole, 40):
        path.write_bytes(damaged)
        assert counts() == expected and path.read_bytes() == whole


def test_the_counts_follow_edits_deletions_and_the_encoding(tmp_path):
    create({"a.md": "Red fox.", "b.md": "Red hen."})
    Path("c.md").write_bytes("Red café.".encode("cp1252"))
    assert project.Project(tmp_path).commonest == {"red": 2, "fox": 1, "hen": 1}
    create({"a.md": "Old red owl."})
    Path("b.md").unlink()
    assert project.Project(tmp_path).commonest == {"red": 1, "old": 1, "owl": 1}
    create({"rescorer.toml": 'encoding = "cp1252"'})
    assert project.Project(tmp_path).uses("café").prose == 1


def test_a_cache_that_cannot_be_written_costs_only_time(cli, monkeypatch, tmp_path):
    git("init")
    create({"a.md": "Take teh bus."})
    before = cli("check", ".", status=1).out
    monkeypatch.setattr(project, "cache_folder", lambda: tmp_path / "a.md")
    result = cli("check", ".", status=1)
    assert result.out == before and "read on every run" in result.err


@pytest.mark.parametrize(
    "files",
    [
        {".codespellrc": "[codespell]\nignore-words-list = foo, teh\nskip = ./skipped,*.po\n"},
        {"setup.cfg": "[codespell]\nignore-words = w\nskip = skipped\n", "w": "teh\n"},
        {"pyproject.toml": '[tool.codespell]\nignore-words-list = ["teh"]\nskip = "skipped"'},
        {"_typos.toml": 'default.extend-words.teh = "teh"\nfiles.extend-exclude = ["skipped/"]'},
        {
            "Cargo.toml": '[package.metadata.typos]\nfiles.extend-exclude = ["skipped"]\n'
            'default.extend-words = {teh = "teh", recieve = "receive"}'
        },
        {".cspell.json": '{ // Ours\n"words": ["Teh",], "ignorePaths": ["skipped/**"]}'},
        {
            "cspell.config.yaml": "ignorePaths: [skipped]\ndictionaryDefinitions: [{path: ./w}]",
            "w": "# Ours\nteh\n!recieve\n",
        },
        {"package.json": '{"cspell": {"ignoreWords": ["teh"], "ignorePaths": ["skipped"]}}'},
    ],
    ids=lambda files: next(iter(files)),
)
def test_the_lists_of_other_checkers(found, files):
    text = "Take teh bus, and recieve the parcel."
    create(files | {"docs/a.md": text, "skipped/b.md": text})
    assert [each[:2] for each in found(".")] == [("docs/a.md", "recieve")]


def test_a_fault_in_another_checkers_settings_is_only_a_note(cli):
    create({"cspell.json": '{"words": 3', "a.md": "Take teh bus."})
    result = cli("check", "a.md", status=1)
    assert "cspell.json" in result.err and "teh" in result.out


@pytest.mark.parametrize(
    ("template", "kept"),
    [
        ("<!-- rescorer: ignore-start -->\n\n{}\n\n<!-- rescorer: ignore-end -->\n\n{}", 2),
        ("{}\n\n<!-- rescorer: ignore-start -->\n\n{}", 2),
        ("<!-- cSpell:disable -->\n{}\n<!-- cSpell:enable -->\n\n{}", 2),
        ("<!-- spellchecker:off -->\n{}\n<!-- spellchecker:on -->\n\n{}", 2),
        ("<!-- cspell:disable-next-line -->\n{}\n\n{}", 2),
        ("{} <!-- spellchecker:disable-line -->\n\n{}", 2),
        ("{} <!-- codespell:ignore -->\n\n{}", 2),
        ("{} <!-- codespell:ignore foo,teh -->\n\n{}", 3),
        ("<!-- codespell:ignore-next-line teh -->\n{}\n\n{}", 3),
        ("{}\n\n{}\n\n<!-- cspell:ignore Teh foo -->", 2),
        ("{}\n\n{}\n\n<!-- cspell:words teh, recieve -->", 0),
    ],
)
def test_the_comments_of_every_checker(template, kept):
    text = template.format(*["Take teh bus, and recieve the parcel."] * 2)
    assert len(rescorer.check(text, markup="markdown")) == kept
