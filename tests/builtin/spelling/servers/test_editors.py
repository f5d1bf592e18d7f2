"""The manual's settings, in the editors themselves."""

import os
import subprocess
from pathlib import Path

import pytest

from samples import code_block, program, write

pytestmark = pytest.mark.usefixtures("en")


def run(name, *arguments):
    write("a.txt", ["🙂 Take teh bus."])
    home = {f"XDG_{kind}_HOME": str(Path.cwd()) for kind in ("CONFIG", "STATE", "DATA", "CACHE")}
    result = subprocess.run(
        [program(name), *arguments],
        env=os.environ | home | {"LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_neovim_makes_the_fix():
    script = """
        vim.cmd.edit("a.txt")
        assert(vim.wait(200000, function() return #vim.diagnostic.get(0) > 0 end))
        vim.api.nvim_win_set_cursor(0, {1, vim.diagnostic.get(0)[1].col})
        vim.lsp.buf.code_action({filter = function(a) return a.isPreferred end, apply = true})
        assert(vim.wait(60000, function() return vim.bo.modified end))
        vim.cmd.write()
    """
    settings = write("init.lua", [code_block("editors.md", "lua")])
    run("nvim", "--headless", "-u", settings, "-l", write("test.lua", [script]))
    assert Path("a.txt").read_text() == "🙂 Take the bus.\n"


def test_helix_finds_the_server():
    Path("helix").mkdir()
    write("helix/languages.toml", [code_block("editors.md", "toml")])
    assert program("rescorer") in run("hx", "--health", "markdown")


def test_eglot_shows_the_finding():
    script = """
        (find-file "a.txt")
        (run-hooks 'post-command-hook)
        (with-timeout (200 (error "No diagnostics"))
          (while (not (flymake-diagnostics)) (accept-process-output nil 0.2) (flymake-start)))
        (princ (flymake-diagnostic-text (car (flymake-diagnostics))))
    """
    lines = ["(package-initialize)", code_block("editors.md", "lisp"), script]
    assert '"teh" should be "the"' in run("emacs", "--batch", "-l", write("test.el", lines))
