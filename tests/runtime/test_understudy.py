"""A second process compiles what a first run will need, and ends with it."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from rescorer.api.rehearsals import REHEARSALS
from rescorer.cli import main
from rescorer.runtime import understudy
from samples import EXAMPLES


def test_rehearsals_compile_all_that_the_real_jobs_need(en):
    def notes(*arguments):
        command = [sys.executable, *map(str, arguments)]
        variables = os.environ | {"NUMBA_CACHE_DIR": "compiled", "RESCORER_THREADS": "1"}
        result = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
        return result.stderr

    names = sorted({name for names in main._REHEARSALS.values() for name in names})
    assert names == sorted(REHEARSALS)
    program = f"from rescorer.api.rehearsals import rehearse; rehearse({names})"
    assert "Compiling" in notes("-c", program)
    lists, dev = EXAMPLES / "nbest.jsonl", EXAMPLES / "dev.jsonl"
    assert "Compiling" not in notes(
        "-m", "rescorer", "rescore", lists, "--tune", dev, "-o", "out.jsonl"
    )
    Path("text.txt").write_text((EXAMPLES / "sentences.txt").read_text() * 50)
    assert "Compiling" not in notes(
        "-m", "rescorer", "train", "text.txt", "-o", "own.rlm", "--order", 3
    )
    assert "Compiling" not in notes("-m", "rescorer", "correct", "text.txt", "-m", "own.rlm")


def test_one_process_starts_when_called_and_ends_with_the_block(monkeypatch):
    def children():
        return set(psutil.Process().children())

    monkeypatch.setenv("RESCORER_THREADS", "2")
    earlier = children()
    with understudy.standing_by(["scoring"]):
        assert children() == earlier
        understudy.call()
        understudy.call()
        assert len(children() - earlier) == 1
    understudy.call()
    assert children() == earlier


def test_it_ends_when_its_command_is_killed():
    command = [sys.executable, "-m", "rescorer.api.rehearsals", "spelling"]
    variables = os.environ | {"NUMBA_CACHE_DIR": "compiled"}
    subprocess.run(command, stdin=subprocess.DEVNULL, env=variables, check=True)
    assert not [*Path("compiled").rglob("*_expand*.nbc")]
