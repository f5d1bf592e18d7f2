"""Training on disk gives the model that training in memory does."""

import io
import os
import resource
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer
from rescorer.ngram.counting import induced_sorting, spilling
from rescorer.ngram.estimation import estimator
from rescorer.plugins.registry import registry
from rescorer.runtime.storage import external_sort, memory, workspace
from rescorer.runtime.storage.workspace import Disk
from samples import PROGRAM, corpora, hear_ctrl_c, write, zipf_corpus

CORPUS = zipf_corpus(400)


def content(model):
    model.write(stream := io.BytesIO())
    return stream.getvalue()


def assert_same_on_disk(corpus, **options):
    spilled = rescorer.train(corpus, memory=1, **options)
    assert isinstance(spilled.tables.space, Disk)
    assert content(spilled) == content(rescorer.train(corpus, **options))


@pytest.fixture(params=[1, 3, 99], ids=["whole", "in pieces", "sorted"])
def small_steps(request, monkeypatch):
    monkeypatch.setattr(workspace, "_BLOCK_ROWS", 500)
    monkeypatch.setattr(estimator, "_BLOCK_SIZE", 300)
    monkeypatch.setattr(external_sort, "_BATCH_ROWS", 2_000)
    monkeypatch.setattr(Disk, "_passes", lambda self, array: request.param)


@settings(max_examples=30)
@given(corpora, st.integers(1, 10))
def test_any_corpus_and_order(corpus, order):
    assert_same_on_disk(corpus, order=order)


@pytest.mark.parametrize("smoothing", registry().entries("smoothing"))
def test_every_smoothing(small_steps, smoothing):
    assert_same_on_disk(CORPUS, smoothing=smoothing)


@pytest.mark.parametrize(
    "options",
    [
        {"order": 8},
        {"order": 4, "prune": "0,1,1,400"},
        {"min_count": 2, "backward": True},
        {"closed": True},
        {"vocabulary": ["w1", "w2", "unseen"]},
        {"smoothing": "jelinek-mercer", "held_out": zipf_corpus(50, seed=1)},
    ],
)
def test_every_option(small_steps, options):
    assert_same_on_disk(CORPUS, **options)


def test_arpa_is_the_same(cli, small_steps):
    command = "train", write("a.txt", CORPUS), "-o", "-", "--prune", "0,1"
    spilled = cli(*command, "--memory", "1K")
    assert "Using temporary files" in spilled.err and spilled.out == cli(*command).out


def test_counts_too_large_for_32_bits_take_64(monkeypatch):
    expected = content(rescorer.train(CORPUS, order=2))
    monkeypatch.setattr(spilling, "MAX_INDEX", 3_500)
    monkeypatch.setattr(induced_sorting, "MAX_INDEX", 3_500)
    assert content(rescorer.train(CORPUS, order=2)) == expected
    with pytest.raises(rescorer.RescorerError, match="over 3,500 distinct n-grams"):
        rescorer.train(CORPUS * 2 + zipf_corpus(400, seed=1))


def test_a_corpus_that_would_not_fit_goes_to_disk_by_itself(monkeypatch):
    assert not isinstance(rescorer.train(CORPUS, memory="1T").tables.space, Disk)
    monkeypatch.setattr(spilling, "usable_memory", memory.resident_memory)
    assert isinstance(rescorer.train(CORPUS).tables.space, Disk)


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/absent", "memory/memory.limit_in_bytes")],
)
def test_a_container_s_limit_counts(monkeypatch, line, file):
    Path("job/step").mkdir(parents=True)
    Path("memory").mkdir()
    write("job/step/memory.max", ["max"])
    write(file, ["12345"])
    monkeypatch.setattr(memory, "_OWN_GROUPS", Path(write("groups", [line])))
    monkeypatch.setattr(memory, "_CONTROL_GROUPS", Path())
    assert memory.usable_memory() == 12345


def test_sizes(refused):
    assert {*map(memory.parse_size, ["1.5G", "1536m", " 1.5 GiB", "1.5gb", 3 << 29])} == {3 << 29}
    for size in ("2000", "0G", "lots", "-1G", ""):
        assert "such as 500M" in refused("train", "-o", "m.rlm", "--memory", size, stdin="a")
    assert "Leave out --memory" in refused("train", "-o", "m.rlm", "--memory=1G", "--counts")


def test_rows_past_the_limit_are_sorted_on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    keys = np.random.default_rng(0).permutation(8_000_000)
    batches = external_sort.sort_rows([keys, -keys], 1, 100 << 20)
    first = next(batches)
    assert any(tmp_path.glob("*/*"))
    values = np.concatenate([first[1], *(batch[1] for batch in batches)])
    assert (values == -np.arange(len(keys))).all() and not any(tmp_path.iterdir())


def training(**options):
    Path("scratch").mkdir()
    write("a.txt", zipf_corpus(2_000) * 200)
    command = [*PROGRAM, "train", "a.txt", "-o", "m.rlm", "--order", "5", "--memory", "1M"]
    environment = os.environ | {"TMPDIR": "scratch"}
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True, **options)


def assert_nothing_is_left():
    assert sorted(map(str, Path().rglob("*"))) == ["a.txt", "scratch"]


@pytest.mark.parametrize("limit", [2 << 20, 20 << 20])
def test_a_full_scratch_disk(limit):
    full = training(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    last = full.communicate()[1].splitlines()[-1]
    assert full.returncode == 2 and "scratch: temporary files" in last and "TMPDIR" in last
    assert_nothing_is_left()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_in_a_sort(number):
    process = training(preexec_fn=hear_ctrl_c)
    while not any(Path("scratch").glob("rescorer-*/*")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1] and process.returncode == 128 + number
    assert_nothing_is_left()


def test_a_long_held_out_text_is_sampled(monkeypatch):
    monkeypatch.setattr("rescorer.ngram.estimation.held_out._SAMPLE_TOKENS", 5)
    held_out = ["w1 w2", "w3 w4", "w1 w1", "w2 w5"]
    first, second = (
        content(rescorer.train(CORPUS, smoothing="jelinek-mercer", held_out=lines))
        for lines in (held_out, held_out[:1])
    )
    assert first == second
