"""Jobs on a real Dask scheduler and workers, which run in another folder."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from distributed import Client

import rescorer
from rescorer.ngram.counting import burrows_wheeler
from rescorer.runtime import cluster
from rescorer.runtime.notes import log
from rescorer_plugins.spelling.correction import excerpts
from samples import EXAMPLES, PROGRAM, hear_ctrl_c, read_lists, write, write_lists, zipf_corpus

LISTS = EXAMPLES / "nbest.jsonl"


@contextmanager
def dask(folder, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(folder):
    return dask(folder, "worker", "--no-nanny", "--nthreads", "2", "--memory-limit", "0")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def client(folder, en):
    with (
        dask(folder, "scheduler", "--port", "0"),
        worker(folder),
        worker(folder),
        Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client,
    ):
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def address(client, monkeypatch):
    """With parts so small that each input has many."""
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", 4_000)
    monkeypatch.setattr(burrows_wheeler, "_RANGE_ROWS", 2_000)
    monkeypatch.setattr("rescorer.ranking.batching.BATCH_CANDIDATES", 50)
    return client.scheduler.address


@pytest.fixture
def same(cli, address):
    def compare(*arguments):
        alone, shared = cli(*arguments), cli(*arguments, "--cluster", address)
        assert shared.out == alone.out != ""
        return alone, shared

    return compare


@pytest.mark.parametrize(
    "options",
    [["--order", "7"], ["--memory", "1K", "--min-count", "2"], ["--tokenizer", "characters"]],
)
def test_train(same, options):
    same("train", write("a.txt", zipf_corpus(1_500)), "-o", "-", *options)


@pytest.mark.parametrize("name", ["t.rlm", "t.arpa", "en"])
def test_score(same, tiny, name):
    tiny.save("t.rlm")
    tiny.save("t.arpa")
    same("score", write("a.txt", zipf_corpus(1_000)), "-m", name, "--tokenizer", "words")


def test_rescore_with_documents_mixtures_and_names(same):
    records = [each | {"id": f"{n // 9}-{n}"} for n, each in enumerate(read_lists(LISTS)[:40])]
    options = "--documents-from-ids", "--recombine", "--words", write("names.txt", ["kettle"])
    alone, _ = same("rescore", write_lists("a.jsonl", records), *options)
    assert all(name in alone.out for name in ("document:words", "recombined", "listed"))


@pytest.mark.parametrize("written", ["jsonl", "kaldi", "moses"])
def test_rescore(same, written):
    options = "--tune", EXAMPLES / "dev.jsonl", "--output-format", written
    alone, shared = same("rescore", LISTS, *options)
    assert "WER" in alone.err and shared.err == alone.err


def test_workers_normalise_as_the_client_does(same):
    record = {"reference": "we paid two dollars", "candidates": ["We paid $2."] * 20}
    # Lists that come later, and agree in their conventions, must not choose again.
    later = {"reference": "We paid $2, Sam.", "candidates": ["We paid $2 Sam."] * 20}
    lists = write_lists("a", [record] * 100 + [later | {"note": "x" * 10_000}] * 500)
    alone, shared = same("rescore", lists, "-m", "none", "--json")
    assert shared.err == alone.err and '"first_pass": 0.0' in alone.err


def test_rescore_lists_that_only_the_client_can_parse(cli, same):
    cli("rescore", EXAMPLES / "translation.jsonl", "-o", "a.nbest", "--output-format", "moses")
    same("rescore", "a.nbest")


@pytest.mark.parametrize("options", [[], ["--diff"], ["--json"]])
def test_correct(same, options):
    lines = ["Take teh bus to zorvk.", "", *["0" * 1_000] * 20] * 20
    assert len("".join(lines)) > 3 * excerpts._SECTION_LENGTH
    same("correct", write("a.txt", lines), "--words", write("w", ["zorvk"]), *options)


def test_words_from_a_pipe_reach_the_workers(cli, address):
    command = "correct", write("a.txt", ["Take teh bus."]), "--words", "-", "--cluster", address
    assert cli(*command, stdin="teh").out == "Take teh bus.\n"


def test_evaluate(address):
    model = {"train": str(EXAMPLES / "everyday.txt"), "order": [1, 2, 3]}
    tasks = {"asr": {"tune": str(EXAMPLES / "dev.jsonl"), "test": str(LISTS)}}
    config = {"models": {"m": model}, "tasks": tasks, "shared_vocabulary": True}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    shared = rescorer.evaluate("config.yaml", "shared", cluster=address)
    alone = rescorer.evaluate("config.yaml", "alone")
    assert shared["tasks"] == alone["tasks"] and len(shared["models"]) == 3
    for name, model in alone["models"].items():
        assert shared["models"][name]["texts"] == model["texts"]


def test_an_error_in_a_worker_names_the_line(refused, address):
    lines = [*LISTS.read_text().splitlines(), "{"]
    command = "rescore", write("a.jsonl", lines), "-o", "out.jsonl"
    assert refused(*command, "--cluster", address) == refused(*command)
    assert not Path("out.jsonl").exists()


def test_each_worker_loads_once_and_notes_come_back(address, caplog):
    def load():
        with Path("loads").open("a") as file:
            print(os.getpid(), file=file)
        return SimpleNamespace(pid=os.getpid())

    def work(_):
        log.warning("A note.")
        time.sleep(0.02)
        return model.pid

    with cluster.connected(address) as workers:
        workers.reload(model := SimpleNamespace(), load)
        used = {*workers.map(work, range(40))}
    assert sorted(map(int, Path("loads").read_text().split())) == sorted(used) and len(used) == 2
    assert caplog.messages.count("A note.") == 1


def test_a_worker_is_killed_in_mid_run(cli, client, folder):
    expected = cli("score", write("a.txt", zipf_corpus(2_000) * 100)).out.encode()
    command = [*PROGRAM, "score", "a.txt", "--cluster", client.scheduler.address]
    with worker(folder) as victim:
        client.wait_for_workers(3)
        [name] = [name for name, pid in client.run(os.getpid).items() if pid == victim.pid]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while not client.processing()[name]:
                assert process.poll() is None
            victim.kill()
            assert process.stdout.read() == expected
    assert process.returncode == 0


def test_a_local_cluster_and_its_interruption(cli):
    command = [*PROGRAM[:1], "-m", "rescorer", "score", "--cluster", "local"]
    expected = cli("score", stdin="a b\n").out
    result = subprocess.run(command, input="a b\n", capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == (expected, "")
    with subprocess.Popen(
        [*command, write("a.txt", ["a b"] * 100_000)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=hear_ctrl_c,
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_an_address_with_no_scheduler(refused, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for address in (f"127.0.0.1:{silent.getsockname()[1]}", "nonsense://"):
            assert "no Dask scheduler" in refused("score", "--cluster", address, stdin="a")


def test_a_port_of_another_protocol(refused):
    def answer():
        with server.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            connection.recv(1_000)

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        pool.submit(answer)
        address = f"127.0.0.1:{server.getsockname()[1]}"
        assert "another protocol" in refused("score", "--cluster", address, stdin="a")


def test_the_scheduler_is_killed(tmp_path, en):
    with dask(tmp_path, "scheduler", "--port", "0") as scheduler:
        with Client(scheduler_file="scheduler.json", set_as_default=False) as client:
            address = json.loads(Path("scheduler.json").read_text())["address"]
            command = [*PROGRAM, "score", write("a.txt", ["a"]), "--cluster", address]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            while not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
                assert process.poll() is None
        scheduler.kill()
        errors = process.communicate()[1]
    assert process.returncode == 2 and "no Dask scheduler" in errors and "Traceback" not in errors
