"""The ispell pipe, alone and under Emacs."""

import os
import subprocess
from pathlib import Path

import pytest

from samples import AWKWARD, code_block, program, write

pytestmark = pytest.mark.usefixtures("en")


def replies(cli, text, *options):
    banner, _, rest = cli("ispell", "-a", "-m", "-B", *options, stdin=text).out.partition("\n")
    assert banner.startswith("@(#) International Ispell Version 3.1.20")
    return [line.partition(",")[0] for line in rest.splitlines()]


def test_each_word_gets_a_line(cli):
    first, *rest = replies(cli, "^teh zzqxv bus\n\n*teh\n^*\n")
    assert first.startswith("& teh ") and " 1: " in first
    assert rest == ["# zzqxv 5", "*", "", "", ""]


def test_offsets_count_characters(cli):
    line = AWKWARD.splitlines(keepends=True)[1]
    found = replies(cli, f"!\n^{line}{line}")
    assert [reply.split(" ", 3)[3] for reply in found if reply] == ["18: the", "17: the"]


def test_commands_get_no_reply(cli):
    assert replies(cli, "!\n%\n*zzqxv\n&QQZVW\n@qxqxqxj\n#\n+\n-\n~tex\n*\n", "-p", "new/w") == []
    assert Path("new/w").read_text() == "zzqxv\nqqzvw\n"
    assert replies(cli, "zzqxv qxqxqxj\n@qxqxqxj\nqxqxqxj\n", "-p", "new/w") == [
        *("*", "# qxqxqxj 6", ""),
        *("*", ""),
    ]


def test_a_finding_never_has_a_space(cli):
    assert replies(cli, "!\nIt is beau tiful.\n")[0].startswith("& tiful ")


def test_listing(cli):
    assert cli("ispell", "-l", stdin="Is their a bus\nto teh station?").out == "their\nteh\n"


def test_the_banner_comes_before_anything_is_loaded():
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    output = subprocess.run(["rescorer-ispell", "-a"], env=environment, **pipes).stdout
    assert output.index(b"@(#) ") < output.index(b"numpy")


def emacs(setup, text, body):
    write("a.txt", [text])
    script = f"(require 'ispell) (require 'flyspell) {setup} (find-file \"a.txt\") {body}"
    command = [program("emacs"), "--batch", "-Q", "-l", write("test.el", [script])]
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("configured", [True, False])
def test_emacs_corrects_a_buffer(configured):
    setup = code_block("editors.md", "elisp") if configured else ""
    setup += '(setq ispell-program-name "rescorer-ispell" ispell-silently-savep t)'
    choose = """(defun ispell-command-loop (miss guess word start end)
        (if miss (car miss)
          (ispell-send-string (concat "*" word "\\n")) (setq ispell-pdict-modified-p t) nil))"""
    text = f"🙂 中文 {'café' * configured}: is their a bus to teh station?\nIt was zzqxv."
    body = f"{choose} (ispell-buffer) (ispell-word) (princ (buffer-string))"
    assert emacs(setup, text, body) == text.replace("their", "there").replace("teh", "the") + "\n"
    assert Path(os.environ["RESCORER_DICTIONARY"]).read_text() == "zzqxv\n"


@pytest.mark.parametrize("repeats", [1, 100])  # A large region goes through -l.
def test_flyspell_marks_the_misspellings(repeats):
    body = """(flyspell-mode 1) (flyspell-buffer)
        (dolist (o (overlays-in (point-min) (point-max)))
          (princ (concat (buffer-substring (overlay-start o) (overlay-end o)) " ")))"""
    text = "All is well here.\n" * repeats + "🙂 My freind isn’t in teh café."
    assert sorted(emacs(code_block("editors.md", "elisp"), text, body).split()) == ["freind", "teh"]


def test_verbose_mode_and_aspells_own_commands(cli):
    assert replies(cli, "`\nbus\n%\nbus\n") == ["* bus", "", "*", ""]
    assert replies(cli, "$$ra zzqxv,bus\n$$cr lang\nzzqxv\n") == ["en", "& zzqxv 1 0: bus", ""]
