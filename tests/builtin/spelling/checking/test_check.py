"""`rescorer check`: its findings, settings, files and reports."""

import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from trees import create

import rescorer
from rescorer.io.word_lists import add_words, read_dictionary
from rescorer_plugins.spelling.checking import checker, documents
from rescorer_plugins.spelling.checking.batching import Batcher
from rescorer_plugins.spelling.checking.positions import Positions
from rescorer_plugins.spelling.checking.settings import CheckSettings
from rescorer_plugins.spelling.correction.corrector import Corrector
from rescorer_plugins.spelling.correction.loading import CorrectorSpec, load_corrector
from samples import AWKWARD, EXAMPLES, code_block, git, write

pytestmark = pytest.mark.usefixtures("en")
WRONG, DOUBTFUL = "Take teh bus.", "He bought to apples."


def words(text, **options):
    findings = rescorer.check(text, strict=True, **options)
    assert all(text[f.start : f.end] == f.original for f in findings)
    return [finding.original for finding in findings]


def files_in(result):
    return [line.partition(":")[0] for line in result.out.splitlines()]


def test_an_unknown_word_is_reported_only_if_it_is_likely_a_typo_or_under_strict(cli):
    write("a.txt", ["Is their a bus?", "", "It was zzqxv.", "", DOUBTFUL])
    assert cli("check", "a.txt", status=1).out == 'a.txt:1:4: "their" should be "there".\n'
    strict = cli("check", "a.txt", "--strict", status=1).out
    assert strict.endswith('a.txt:3:8: "zzqxv" is not a known word.\n')
    assert '"to" may be "two"' in cli("check", "a.txt", "--doubtful", status=1).out


def test_the_unknown_words_make_a_word_list(cli):
    write("a.txt", ["Take teh bus to the zzqxv.", "", "Blorft is a blorft, said the zzqxv."])
    Path("words.txt").write_text(listed := cli("check", "a.txt", "--list-unknown").out)
    assert listed == "blorft\nzzqxv\n"
    assert files_in(cli("check", "a.txt", "--strict", "--words", "words.txt", status=1)) == [
        "a.txt"
    ]


def test_the_diff_is_what_fix_does(cli):
    create(
        {"a.md": f"# Title\r\n\r\n{WRONG}\r\nRead the\r\nthe manual of the server", "b.md": "Fine."}
    )
    before = Path("a.md").read_bytes()
    Path("fix.patch").write_bytes(cli("check", ".", "--diff", status=1).out.encode())
    assert Path("a.md").read_bytes() == before
    git("apply", "-p0", "fix.patch")
    patched = Path("a.md").read_bytes()
    create({"a.md": before})
    cli("check", "a.md", "--fix")
    assert Path("a.md").read_bytes() == patched
    assert patched.endswith(b"Take the bus.\r\nRead\r\nthe manual of the server")


def test_a_run_that_checks_nothing_says_so(cli):
    create({"empty/a.lock": WRONG, "french/a.md": "Nous avons bien reçu votre commande."})
    for folder, status in ("empty", 2), ("french", 0):
        assert "No file was checked." in cli("check", folder, status=status).err
        cli("check", folder, "--strict", status=2)
    cli("check", "empty/a.lock", "--only-included")


def test_one_edit_can_be_rejected_and_the_word_is_still_checked(cli):
    create({"rescorer.toml": 'reject = ["Their -> there"]'})
    text = "Is their a bus? I know their going home."
    assert [f.replacements[0] for f in rescorer.check(text)] == ["there", "they're"]
    assert [f.replacements[0] for f in rescorer.check(text, config="rescorer.toml")] == ["they're"]


def test_doubtful_words_alone_do_not_fail(cli):
    assert cli("check", stdin=DOUBTFUL).out == ""
    assert cli("check", "--doubtful", stdin=DOUBTFUL).out.startswith("-:1:11:")


def test_terms_of_computing_are_words():
    assert words("The tokenizer's config is a dict of iterables, serialised and tokenized.") == []


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: teh bus\n---\n\nFine.",
        "\ufeff+++\r\ntitle = 'teh bus'\r\n+++\r\n",
        "```\ntake teh bus\n```",
        "- item\n\n  ~~~\n  take teh bus\n  ~~~",
        "Text.\n\n    take teh bus\n",
        "Take ``teh ` bus`` and `teh\nbus` or `await`ing.",
        "A [link](<take teh bus> 'teh bus') and <https://example.org/teh>.",
        "A [link][teh] and [teh].\n\n[teh]: target 'teh bus'",
        "<pre>\ntake teh bus\n</pre>\n\nText <!-- take teh bus --> and <code>teh bus</code>.",
        "Take $teh bus$ and[^teh].\n\n[^teh]: A note.",
        "Take t*e*h bus.",
    ],
)
def test_markdown_that_is_not_prose(text):
    assert words(text, markup="markdown") == []


@pytest.mark.parametrize(
    "text",
    [
        "# Take teh bus",
        "Take **teh** bus.",
        "> - Take\n>   teh bus.",
        "🙂 &amp; \\* 中文 `é` take [teh bus](target).",
        "![Take teh bus](a.png)",
        "| A | B |\n|-|-|\n| One | Take teh bus |",
        "Text.\n\n---\nTake teh bus\n---\n",
        "- [ ] Take teh bus",
        "<div>\nTake teh bus\n</div>",
        "\ufeffOne.\r\rTake teh bus.\r",
        "---\na: é\n---\nTake <b>teh</b> bus.",
    ],
)
def test_markdown_that_is_prose(text):
    assert words(text, markup="markdown") == ["teh"]


@given(st.lists(st.sampled_from([*"\n\n\r\t *_`[]()<>|-#&;\\!$^:é🙂\0\ud800", "teh", "\n\n"])))
def test_the_words_of_any_markdown_keep_their_places(parts):
    text = "".join(parts)
    assert {*words(text, markup="markdown")} <= {"teh" * n for n in range(9)}


def test_a_comment_waives_a_line():
    text = (
        "Take teh bus. <!-- rescorer: ignore -->\n\n<!-- rescorer: ignore-next-line -->\n"
        "Take teh bus.\nMy freind is here."
    )
    assert words(text) == words(text, markup="markdown") == ["freind"]


def test_texts_that_share_a_search_do_not_affect_each_other():
    lines = (EXAMPLES / "spelling.tsv").read_text().replace("\t", "\n").splitlines()
    texts = [*lines, "", "Frend", "Met Frend", "I can’t", "I dont", "One.\nTwo.\nThree.\nFour."]
    texts += ["I want to\nby a car", "word-", "teh", "'", "goin'", "\uffff"]
    random.Random(0).shuffle(texts)
    corrector = load_corrector(CorrectorSpec.of())
    assert corrector.correct_all(texts) == [corrector.correct(text) for text in texts]


def test_only_changed_paragraphs_are_checked_again(monkeypatch):
    own, seen, original = checker.Checker(CheckSettings()), [], Corrector.correct_all
    own.check("Take teh bus.\n\nSome more.")
    monkeypatch.setattr(Corrector, "correct_all", lambda *a: seen.extend(a[1]) or original(*a))
    assert [f.start for f in own.check("New.\n\nTake teh bus.\n\nSome more.")] == [11]
    assert seen == ["New."]


def test_a_batcher_gives_each_thread_its_own_results_or_error():
    sizes = []

    def inverses(numbers):
        sizes.append(len(numbers))
        time.sleep(0.01)
        return [1 / number for number in numbers]

    batcher = Batcher(inverses)
    with pytest.raises(ZeroDivisionError):
        batcher([0])
    with ThreadPoolExecutor(16) as pool:
        results = [*pool.map(batcher, [[n, -n] for n in range(1, 200)])]
    assert results == [[1 / n, -1 / n] for n in range(1, 200)] and max(sizes) > 2


@given(st.text("aé中🙂\r\n\f\u2028", max_size=20), st.sampled_from([8, 16, 32]))
def test_positions_agree_with_the_codecs(text, bits):
    positions = Positions(text, f"utf-{bits}")
    for offset in range(len(text) + 1):
        if text[offset - 1 : offset + 1] != "\r\n":
            *above, line = text[:offset].replace("\r\n", "\n").replace("\r", "\n").split("\n")
            column = len(line.encode(f"utf-{bits}" + "-le" * (bits > 8))) * 8 // bits
            assert positions.position(offset) == (len(above), column)
            assert positions.offset(len(above), column) == offset


def test_each_report_counts_in_its_own_unit(cli):
    create({"a, b%.txt": AWKWARD})
    run = lambda *options: cli("check", "a, b%.txt", *options, status=1).out  # noqa: E731
    assert run().startswith("a, b%.txt:2:18: ")
    assert run("--format", "github").startswith(
        "::warning file=a%2C b%25.txt,line=2,endLine=2,col=18,endColumn=21,title=rescorer::"
    )
    [finding] = json.loads(run("--json"))["findings"]
    assert (finding["line"], finding["column"], finding["start"]) == (2, 18, AWKWARD.index("teh"))
    [result] = json.loads(run("--format", "sarif"))["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "a%2C%20b%25.txt"},
        "region": {"startLine": 2, "startColumn": 19, "endLine": 2, "endColumn": 22},
    }


def test_a_byte_order_mark_has_no_column(cli):
    assert cli("check", stdin=f"\ufeff{WRONG}", status=1).out.startswith("-:1:6:")


@pytest.mark.parametrize("text", ["Fine.", f"{DOUBTFUL}\n\nTake teh zzqxv bus."])
def test_sarif_is_valid(cli, text):
    if not (schema := Path(sys.prefix, "share/sarif-schema.json")).exists():
        pytest.skip("the schema of SARIF is not installed")
    result = cli(
        "check", write("é.txt", [text]), "--doubtful", "--format", "sarif", status="teh" in text
    )
    jsonschema.validate(json.loads(result.out), json.loads(schema.read_bytes()))


def test_sarif_rules_have_the_texts_that_github_requires(cli):
    [run] = json.loads(cli("check", write("a.txt", ["Fine."]), "--format", "sarif").out)["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == ["confident", "non-word", "likely", "doubtful"]
    for key in ("shortDescription", "fullDescription", "help"):
        assert all(0 < len(rule[key]["text"]) <= 1024 for rule in rules)


def test_fixing_changes_only_the_findings(cli):
    text = f"\ufeff{AWKWARD}\r\nKeep `teh` and zzqxv.  \r\n"
    create({"real/a.md": text})
    Path("real/a.md").chmod(0o751)
    Path("link.md").symlink_to("real/a.md")
    result = cli("check", "--fix", "--strict", "link.md", "real", status=1)
    assert result.out == 'link.md:4:16: "zzqxv" is not a known word.\n'
    assert 'fixed link.md:2:18: "teh"' in result.err
    assert Path("link.md").is_symlink() and Path("real/a.md").stat().st_mode & 0o777 == 0o751
    assert Path("real/a.md").read_bytes() == text.replace("teh", "the", 1).encode()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_fixing_keeps_the_encoding(cli, encoding):
    create({"a.txt": f"Café. {WRONG}".encode(encoding)})
    cli("check", "--fix", "--encoding", encoding, ".")
    assert Path("a.txt").read_bytes() == "Café. Take the bus.".encode(encoding)


def test_a_walk_ignores_what_git_does(cli):
    names = "a.md b.log.md keep.log.md out/c.md sub/d.txt sub/e.txt sub/out/f.md sub/g.log.md h.md"
    create(dict.fromkeys(names.split(), WRONG))
    git("init")
    create({".gitignore": "\ufeff*.log.md\r\n!keep.log.md\n/out/\n!out/c.md\n"})
    create({"sub/.gitignore": "e.txt\n!g.log.md", ".git/info/exclude": "h.md"})
    kept = git("ls-files", "--others", "--exclude-standard", "*.md", "*.txt").split()
    assert files_in(cli("check", ".", status=1)) == kept
    assert files_in(cli("check", "sub", status=1)) == [n for n in kept if n.startswith("sub/")]
    assert files_in(cli("check", "out", "h.md", status=1)) == ["out/c.md", "h.md"]


def test_a_walk_takes_only_what_people_type(cli):
    names = "a.csv", "requirements.txt", "env/a.md", "env/pyvenv.cfg", "NOTES.TXT", "README"
    create(dict.fromkeys(names, WRONG) | {"binary.txt": b"teh \0\xff"})
    Path("loop").symlink_to(".")
    Path("broken.md").symlink_to("nowhere")
    os.mkfifo("pipe.md")
    result = cli("check", ".", status=1)
    assert files_in(result) == ["NOTES.TXT", "README"]
    assert "binary.txt is skipped as binary" in result.err and "Passed over 3 files" in result.err
    assert files_in(cli("check", "a.csv", status=1)) == ["a.csv"]


@pytest.mark.parametrize("name", ["a.rb", "a.unheard", "Makefile", "CMakeLists.txt", "script"])
def test_what_may_be_code_is_reported_and_never_edited(cli, name):
    start = "#!/usr/bin/unheard\n" if name == "script" else ""
    create({name: (text := f"{start}Take the neccessary bus to the station.")})
    assert '"neccessary"' in cli("check", "--fix", name, status=1).out
    assert Path(name).read_text() == text


def test_a_bad_file_does_not_stop_the_others(cli, monkeypatch):
    monkeypatch.setattr(documents, "MAX_LENGTH", 100)
    create({"a.txt": b"One\ncaf\xe9", "b.txt": "a " * 100, "c.txt": WRONG})
    result = cli("check", ".", status=2)
    assert files_in(result) == ["c.txt"]
    assert "a.txt, line 2: this is not UTF-8" in result.err and "b.txt: over 100" in result.err


def test_the_nearest_settings_apply(cli):
    text = "We met a zorvik and a blorft."
    create(dict.fromkeys(["a.md", "sub/b.md", "sub/deep/c.rst", "sub/old/d.md"], text))
    create({"pyproject.toml": '[tool.rescorer]\nwords = ["zorvik"]', "sub/deep/pyproject.toml": ""})
    create({"sub/rescorer.toml": 'words = "w"\ninclude = ["*.md", "*.rst"]\nexclude = "/old"'})
    create({"sub/w": "# Ours\nblorft\n"})
    found = json.loads(cli("check", ".", "sub/old/d.md", "--strict", "--json", status=1).out)[
        "findings"
    ]
    assert [(f["file"], f["original"]) for f in found] == [
        ("a.md", "blorft"),
        ("sub/b.md", "zorvik"),
        ("sub/deep/c.rst", "zorvik"),
    ]
    cli("check", "a.md", "--strict", "--words", "sub/w")
    assert words(text, config="pyproject.toml") == words(text, words=["zorvik"]) == ["blorft"]


def test_the_settings_of_the_manual(cli):
    create({"rescorer.toml": code_block("checking.md", "toml"), "words.txt": "", "a.md": WRONG})
    assert files_in(cli("check", ".", status=1)) == ["a.md"]


def test_a_model_of_ones_own(cli):
    Path("sub").mkdir()
    rescorer.train(["der hund bellt laut"] * 9, language="de").save("sub/de.rlm")
    create({"sub/rescorer.toml": 'models = ["de.rlm"]', "sub/a.txt": "der hunt bellt laut"})
    assert '"hund"' in cli("check", "sub", status=1).out


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("\nwrods = []", "line 2: wrods: there is no such key. Did you mean words?"),
        ("threshold = 80", "line 1: threshold: Expected `float` <= 1.0. Write it like this"),
        ('words = "absent.txt"', "there is no file"),
        ('reject = ["there"]', "'there' is not an edit"),
        ("words = [1]", "Expected `str`"),
        ("language = en", "not valid TOML: Invalid value (at line 1"),
        ('language = "fr"', "The language fr has no default model"),
        ('models = ["absent.rlm"]', "no such model"),
        ('encoding = "zip"', "not a text encoding"),
    ],
)
def test_bad_settings(cli, settings, message):
    create({"rescorer.toml": settings})
    assert message in cli("check", stdin=WRONG, status=2).err


def test_bad_usage(refused):
    assert "no such file or folder" in refused("check", "absent")
    assert "Choose from text, json" in refused("check", "--format", "xml")
    assert "There is no markup 'rstt'" in refused("check", "--markup", "rstt")
    assert "only one of" in refused("check", "--diff", "--json")
    assert "--fix changes files" in refused("check", "--fix")


def test_the_personal_dictionary_applies_as_soon_as_it_changes():
    assert words("We met a zorvik.") == ["zorvik"]
    add_words(Path(os.environ["RESCORER_DICTIONARY"]), ["zorvik"])
    assert words("We met a zorvik.") == []


def test_adding_to_a_list_of_aspell_without_a_last_line_end():
    create({"w": "personal_ws-1.1 en 1\r\nold"})
    add_words(Path("w"), ["new", "two words", "a\nb"])
    assert read_dictionary("w") == ["old", "new"]


def test_a_dictionary_survives_concurrent_additions_and_a_kill():
    script = """if True:
        import itertools, pathlib, sys
        from rescorer.io.word_lists import add_words
        for n in itertools.count():
            add_words(pathlib.Path("w"), [word := f"{sys.argv[1]}x{n}x"])
            print(word, flush=True)
    """
    command = [sys.executable, "-c", script]
    writers = [subprocess.Popen([*command, n], stdout=subprocess.PIPE, text=True) for n in "abcd"]
    added = [writer.stdout.readline().strip() for _ in range(50) for writer in writers]
    for writer in writers:
        writer.kill()
        added += writer.communicate()[0].split()
    kept = read_dictionary("w")
    assert {*added} <= {*kept} and all(word.count("x") == 2 for word in kept)


def test_fix_leaves_the_code_of_linked_markdown_and_of_mdx(cli):
    files = {"README.md": "Run:\n\n    user = adress\n", "a.mdx": "export const adress = 1\n"}
    create(files)
    Path("README").symlink_to("README.md")
    cli("check", ".", "a.mdx", "--fix", status=1)
    assert {name: Path(name).read_text() for name in files} == files


def test_a_hook_checks_the_files_that_a_walk_would(cli):
    create({"rescorer.toml": 'include = ["*.rst"]', "a.rst": WRONG, "b.md": WRONG})
    create({"other/pyproject.toml": "[not ours"})
    assert files_in(cli("check", "--only-included", "a.rst", "b.md", status=1)) == ["a.rst"]
    assert files_in(cli("check", ".", status=1)) == ["a.rst"]


def test_a_waiver_that_is_quoted_as_code_waives_nothing():
    assert words(f"{WRONG} Write `<!-- rescorer: ignore -->` there.", markup="markdown") == ["teh"]


def test_word_lists_are_not_misread(refused):
    assert read_dictionary(write("w", ["# Ours", "zorvik  # a product", "C#"])) == ["zorvik", "C#"]
    write("w", ["New York", "zorvik", "blorptex 3"])
    assert "w, line 1: 'New York' is not one word" in refused("check", "--words", "w")
    create({"w": b"caf\xe9"})
    assert "Save it as UTF-8" in refused("check", "--words", "w")
    create({"rescorer.toml": 'words = ["w.txt"]'})
    assert 'words = "w.txt"' in refused("check")
