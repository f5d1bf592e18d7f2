"""Full disks, signals, broken streams and rivals: nothing is lost, and there is no traceback."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from samples import EXAMPLES, PROGRAM, hear_ctrl_c, write

COLD = {"RESCORER_CACHE": "cache", "NUMBA_CACHE_DIR": "compiled"}


def start(*arguments, variables=None, **options):
    # Under a limit on the size of files, Python would leave cut-off bytecode for the other tests.
    usual = {"PYTHONUNBUFFERED": "", "PYTHONDONTWRITEBYTECODE": "1"}
    environment = os.environ | usual | (variables or {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([*PROGRAM, *map(str, arguments)], env=environment, **options)


def finished(*arguments, **options):
    with start(*arguments, **options) as process:
        out, errors = process.communicate()
    assert "Traceback" not in (errors or "") and "Exception" not in (errors or "")
    return process.returncode, out, errors


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))


def files():
    return {str(path) for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock"}


def is_writing(process):
    """Whether it has begun to fill a file in this folder, which may have no name yet."""
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(OSError):
            if link.readlink().parent == Path.cwd() and link.stat().st_size:
                return True
    return False


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_leaves_the_earlier_output(en, number):
    write("out.jsonl", ["earlier"])
    with subprocess.Popen(
        [*PROGRAM, "rescore", "-o", "out.jsonl"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=hear_ctrl_c,
    ) as process:
        process.stdin.write(b'{"candidates": ["a", "b"]}\n' * 20_000)
        process.stdin.flush()
        while not is_writing(process):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(number)
        assert b"Traceback" not in process.stderr.read()
    assert Path("out.jsonl").read_text() == "earlier\n"
    assert [*Path().iterdir()] == [Path("out.jsonl")]
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)


def test_a_closed_pipe_is_quiet(en):
    write("a.txt", ["I am happy"] * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PROGRAM, "score", "a.txt"], **pipes) as process:
        assert process.stdout.readline().endswith(b"\tI am happy\n")
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@pytest.mark.parametrize(
    "command",
    [
        ["train", EXAMPLES / "sentences.txt", "-o"],
        ["rescore", EXAMPLES / "nbest.jsonl", "-o"],
        ["tune", EXAMPLES / "dev.jsonl", "-o"],
        ["correct", "--in-place"],
        ["check", "--fix"],
    ],
    ids=lambda command: command[0],
)
def test_a_full_disk_leaves_the_earlier_file(en, command):
    write(name := "a.arpa" if command[0] == "train" else "a.txt", ["Take teh bus."] * 20)
    status, _, errors = finished(*command, name, preexec_fn=fill_the_disk)
    assert status == 2 and f"{name}: cannot be written" in errors
    assert files() == {name} and Path(name).read_text() == "Take teh bus.\n" * 20


def test_a_check_of_nothing_does_not_pass():
    command = [sys.executable, "-m", "rescorer", "check"]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert result.returncode == 2 and "Name a path" in result.stderr


def test_full_caches_only_cost_time():
    texts = "I ma " * 5_000, "I am"  # A shorter text would be scored without compiling anything.
    status, out, errors = finished("rank", *texts, variables=COLD, preexec_fn=fill_the_disk)
    assert status == 0 and out.splitlines()[0].endswith("I am") and not files()
    assert "Set RESCORER_CACHE" in errors and "Set NUMBA_CACHE_DIR" in errors


def test_of_several_processes_one_builds_a_model_even_after_a_kill():
    command = "rank", "a", "b", "-m", "en-technical"
    with start(*command, variables=COLD) as victim:
        assert "Building the model" in victim.stderr.readline()
        rivals = [start(*command, variables=COLD) for _ in range(3)]
        victim.kill()
    outputs, notes = zip(*(rival.communicate() for rival in rivals), strict=True)
    assert [rival.returncode for rival in rivals] == [0] * 3 and len({*outputs}) == 1
    assert "".join(notes).count("Building the model") == 1
    [model] = [name for name in files() if name.startswith("cache") and ".rlm" in name]
    assert finished("info", model, "--verify")[0] == 0


@pytest.mark.parametrize("command", ["--help", "info"])
def test_standard_output_that_is_full_or_closed(en, command):
    with Path("/dev/full").open("w") as full:
        status, _, errors = finished(command, stdout=full)
    assert status == 2 and "No space left" in errors
    assert finished(command, preexec_fn=lambda: os.close(1)) == (0, "", "")


def test_a_job_goes_on_where_its_notes_cannot_be_written(en):
    command = "rescore", EXAMPLES / "nbest.jsonl"
    expected = finished(*command)[:2]
    with Path("/dev/full").open("w") as full:
        assert finished(*command, stderr=full)[:2] == expected
    assert finished(*command, preexec_fn=lambda: os.close(2))[:2] == expected


def test_ctrl_c_while_the_engine_compiles():
    # A smaller text would be interpreted, and nothing would compile.
    text = write("text.txt", [(EXAMPLES / "sentences.txt").read_text()] * 50)
    command = "train", text, "-o", "m.rlm"
    with start(*command, variables=COLD, preexec_fn=hear_ctrl_c) as process:
        assert "Compiling" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == ""
    assert process.returncode == 130 and not Path("m.rlm").exists()
