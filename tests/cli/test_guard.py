"""No output of any command replaces a file that the command reads, or another output."""

import gzip
import json
import os
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import typer

import rescorer
from rescorer.cli.guarding import is_output, names_files
from rescorer.cli.main import application
from rescorer.io.streams import writing
from samples import EXAMPLES, PROGRAM, write
from speech_samples import LETTERS, SLF, WORDS, kaldi_compact, said

COMMANDS = typer.main.get_command(application()).commands
OUTPUTS = [(name, p) for name, command in COMMANDS.items() for p in command.params if is_output(p)]
# For each command, some jobs with the files that they read although no argument is their name.
JOBS = {
    "rescore": {"dec -m t.rlm": "dec/text dec/ac_cost dec/lm_cost", "dec -m hf:ctc": "ctc/u.npy"},
    "tune": {"dec -m t.rlm --reference ref.txt": "dec/text dec/lm_cost"},
    "decode": {
        "lat -m t.rlm": "lat/a.slf lat/l.slf",
        "kaldi -m t.rlm": "kaldi/lat.1.gz kaldi/words.txt",
        "ctc -m t.rlm": "ctc/u.npy ctc/vocab.json ctc/added_tokens.json ctc/config.json",
    },
    "trends": {"fox --corpus years": "years/1990.txt years/1991.txt"},
    "train": {"ref.txt --tokenizer t.rlm": "t.rlm"},
    "mix": {"t.arpa t.arpa --tokenizer t.rlm": "t.rlm"},
    "convert": {"t.arpa --tokenizer t.rlm": "t.rlm"},
}
SUFFIXES = {"trends": ".html", "train": ".rlm", "mix": ".rlm", "convert": ".rlm"}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def given(parameter, value):
    return [value] if parameter.param_type_name == "argument" else [parameter.opts[0], value]


def arguments(command, values):
    """Give these parameters their values, and any other that is required a name of its own."""
    parameters = [p for p in COMMANDS[command].params if p.required or p.name in values]
    return [command, *(word for p in parameters for word in given(p, values.get(p.name, p.name)))]


@pytest.fixture
def inputs(tiny):
    for folder in ("dec", "lat", "kaldi", "ctc", "years"):
        Path(folder).mkdir()
    write("dec/text", ["u-1 red fox", "u-2 red hen"])
    for costs in ("dec/ac_cost", "dec/lm_cost"):
        write(costs, ["u-1 1", "u-2 2"])
    for name in ("lat/a.slf", "lat/l.slf"):
        write(name, [SLF])
    Path("kaldi/lat.1.gz").write_bytes(gzip.compress(kaldi_compact().encode()))
    Path("kaldi/words.txt").write_text(WORDS)
    np.save("ctc/u.npy", said("red fox"))
    *most, last = [{label: n} for n, label in enumerate(LETTERS)]
    write("ctc/vocab.json", [json.dumps({k: v for each in most for k, v in each.items()})])
    write("ctc/added_tokens.json", [json.dumps(last)])
    write("ctc/config.json", ['{"conv_stride": [320]}'])
    for name in ("ref.txt", "years/1990.txt", "years/1991.txt"):
        write(name, ["u red fox"])
    tiny.save("t.rlm")
    tiny.save("t.arpa")


def test_every_option_that_says_it_writes_is_known_as_an_output():
    for command in COMMANDS.values():
        for p in command.params:
            says_so = "-o" in p.opts or "save" in p.name or " goes" in (p.help or "")
            assert is_output(p) or not says_so, (command.name, p.name)
    assert {name for name, _ in OUTPUTS} > JOBS.keys()


@pytest.mark.parametrize(("command", "output"), OUTPUTS, ids=lambda x: getattr(x, "name", x))
def test_an_output_that_an_argument_names_is_refused_before_any_work(refused, command, output):
    """Nothing could read the file, so any work would end in another error."""
    Path("x").write_bytes(b"\0")
    os.link("x", "hard")
    named = [p for p in COMMANDS[command].params if names_files(p) and not is_output(p)]
    assert named
    for parameter in named:
        for name in ("x", "hard", "absent/../x"):
            line = arguments(command, {parameter.name: "x", output.name: name})
            assert refused(*line).startswith(f"{name}: this is also an input"), line
    assert snapshot() == {Path("x"): b"\0", Path("hard"): b"\0"}


@pytest.mark.parametrize(("command", "output"), OUTPUTS, ids=lambda x: getattr(x, "name", x))
def test_an_input_that_no_argument_names_is_never_an_output(refused, inputs, command, output):
    link = Path("link" + SUFFIXES.get(command, ""))
    for job, files in JOBS.get(command, {}).items():
        for file in files.split():
            link.unlink(missing_ok=True)
            link.symlink_to(file)
            before = snapshot()
            assert "also an input" in refused(command, *job.split(), *given(output, link)), file
            assert snapshot() == before


@pytest.mark.parametrize("names", [("a", "a"), ("a", "absent/../a"), ("-", "/dev/stdout")])
def test_two_outputs_never_have_one_name(refused, names):
    pairs = [(a, b) for a, b in combinations(OUTPUTS, 2) if a[0] == b[0]]
    assert pairs
    for (command, first), (_, second) in pairs:
        values = dict(zip((first.name, second.name), names, strict=True))
        assert "two outputs" in refused(*arguments(command, values))
    assert "two outputs" in refused("init", "config.schema.json")
    assert snapshot() == {}


def test_a_refusal_leaves_the_other_output_as_it_was(cli, refused, inputs):
    for _ in range(2):
        cli("decode", "kaldi", "-m", "t.rlm", "-o", "out", "--save-weights", "weights")
    cli("decode", "kaldi", "-m", "t.rlm", "-o", os.devnull, "--save-weights", os.devnull)
    write("out", ["earlier"])
    before = snapshot()
    refused("decode", "kaldi", "-m", "t.rlm", "-o", "out", "--save-weights", "kaldi/words.txt")
    assert snapshot() == before


def test_the_last_file_of_a_folder_is_refused_before_the_first_is_decoded(refused, inputs):
    write("lat/a.slf", ["damaged"])
    assert "also an input" in refused("decode", "lat", "-m", "t.rlm", "-o", "lat/l.slf")


@pytest.mark.parametrize("command", ["score ref.txt", "rescore dec"])
def test_standard_output_is_not_appended_to_an_input(inputs, command):
    before = snapshot()
    with Path("ref.txt" if "ref" in command else "dec/text").open("ab") as stream:
        line = [*PROGRAM, *command.split(), "-m", "t.rlm"]
        result = subprocess.run(line, stdout=stream, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and "also an input" in result.stderr
    assert snapshot() == before


PLUGIN = """
from contextlib import suppress
from pathlib import Path
from rescorer import hookimpl
from rescorer.plugin_api import writing
from rescorer.runtime.forks import process_map
from rescorer.runtime.threads import thread_map

def read(name):
    with suppress(Exception):
        return Path(name).read_bytes()

def copy(source: str, to: str, way: str, when: str):
    mapping = {"here": map, "threads": thread_map, "forks": process_map}[way]
    if when == "before":
        [*mapping(read, [source] * 2)]
    with writing(to) as stream:
        if when == "during":
            [*mapping(read, [source] * 2)]
        stream.write(b"new")

@hookimpl
def rescorer_commands():
    return {"copy": copy}
"""


@pytest.mark.parametrize("when", ["before", "during"])
@pytest.mark.parametrize("way", ["here", "threads", "forks"])
def test_a_new_command_is_guarded_however_it_reads(cli, refused, install, monkeypatch, way, when):
    monkeypatch.setenv("RESCORER_THREADS", "2")
    install("copying", PLUGIN)
    for name in "ab":
        write(name, ["old"])
    assert "also an input" in refused("copy", "a", "a", way, when)
    cli("copy", "a", "b", way, when)
    assert [Path(name).read_text() for name in "ab"] == ["old\n", "new"]


@pytest.mark.parametrize("option", ["--words", "--confusions", "--reference"])
def test_a_text_is_not_corrected_in_place_if_it_is_also_another_input(refused, en, option):
    write("a.txt", ["teh"] if option == "--words" else ["Take teh bus"])
    before = snapshot()
    assert "also an input" in refused("correct", "--in-place", "a.txt", option, "a.txt")
    assert snapshot() == before


def test_fixing_spares_the_lists_that_any_settings_name(cli, en):
    Path("sub").mkdir()
    write("sub/rescorer.toml", ['confusions = "../a.txt"'])
    for name in ("a.txt", "b.txt", "sub/c.txt"):
        write(name, ["take teh bus"])
    assert "a.txt is also an input" in cli("check", "--fix", ".", status=1).err
    names = "a.txt", "b.txt", "sub/c.txt"
    assert [Path(name).read_text()[5:8] for name in names] == ["teh", "the", "the"]


def test_python_refuses_as_the_commands_do_and_then_goes_on(inputs):
    shutil.copy(EXAMPLES / "dev.jsonl", "dev.jsonl")
    decoder = rescorer.Decoder(models="t.rlm")
    decoder.decode("kaldi")
    savers = {
        "kaldi/words.txt": decoder.save,
        "t.rlm": rescorer.Decoder(models="t.rlm", weights={"lm": 1}).save,  # It is loaded already.
        "dev.jsonl": rescorer.fit("dev.jsonl", "t.rlm").save,
        "dec/lm_cost": rescorer.rescore("dec", "t.rlm").write,
    }
    before = snapshot()
    for path, save in savers.items():
        with pytest.raises(rescorer.RescorerError, match="also an input"):
            save(path)
    assert snapshot() == before
    for save in [*savers.values()][:3]:
        save("new")
    with writing("dev.jsonl") as stream:  # This is part of no job.
        stream.write(b"")
