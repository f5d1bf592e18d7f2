"""Inputs that several test modules share."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import strategies as st

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PROGRAM = [sys.executable, "-W", os.environ.get("PYTHONWARNINGS", "error"), "-m", "rescorer"]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [
    (path.name, *block)
    for path in PAGES
    for block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", path.read_text())
]
# An emoji, Chinese and a combining mark before a misspelling, after a CRLF.
AWKWARD = "A first line.\r\n🙂 中文 cafe\u0301 is on teh menu.\r\n"

sentences = st.lists(st.sampled_from("abcde"), min_size=1, max_size=7).map(" ".join)
corpora = st.lists(sentences, min_size=1, max_size=25)
queries = st.lists(st.lists(st.sampled_from("abcdez"), max_size=8).map(" ".join), max_size=8)


def zipf_corpus(lines, seed=0, words=2_000):
    """Text with Zipf's word frequencies and recurring phrases, so that discounts are defined."""
    rng = random.Random(seed)

    def word():
        return f"w{int(words ** rng.random())}"

    def sentence():
        tokens = [word()]
        while rng.random() < 0.9:
            follower = f"w{(int(tokens[-1][1:]) * 7 + rng.randrange(2)) % words}"
            tokens.append(follower if rng.random() < 0.5 else word())
        return " ".join(tokens)

    return [sentence() for _ in range(lines)]


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return name


def write_lists(name, records):
    return write(name, [json.dumps(record, ensure_ascii=False) for record in records])


def read_lists(name):
    return [json.loads(line) for line in Path(name).read_text(encoding="utf-8").splitlines()]


def scored(reference, *candidates):
    """A record from pairs of a text and its first-pass score."""
    items = [{"text": text, "scores": {"first_pass": score}} for text, score in candidates]
    return {"reference": reference, "candidates": items}


def assert_sums_to_one(model, contexts, tolerance=1e-4):
    for context in contexts:
        for bos in (True, False):
            total = sum(p for _, p in model.predict(context, None, bos=bos))
            assert abs(total - 1) < tolerance, (context, total)


def run_lmplz(lmplz, corpus, *options):
    files = ["--text", write("corpus.txt", corpus), "--arpa", "peer.arpa"]
    options = [*map(str, options), "-S", "50M", "--discount_fallback", *files]
    subprocess.run([lmplz, *options], check=True, capture_output=True)
    return "peer.arpa"


def code_block(page, language):
    """The first block in this language on a page of the manual."""
    return next(text for *place, text in BLOCKS if place == [page, language])


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def git(*arguments, folder="."):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = [program("git"), *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def hear_ctrl_c():
    """For a child process, since a job in the background inherits deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def serving(*options):
    import httpx

    command = [sys.executable, "-m", "rescorer", "serve", "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line.split()[-1] for line in process.stderr if line.startswith("Serving"))
            with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
        assert all(line.startswith("note: ") for line in process.stderr)
    assert process.returncode == 128 + signal.SIGTERM


def damaged_copies(content, count):
    """Yield a file's bytes emptied, cut off, and with a byte changed at `count` places."""
    rng = random.Random(0)
    yield from (b"", content[: len(content) // 2], content[:-1])
    for place in rng.choices([n for n, byte in enumerate(content) if byte], k=count):
        changed = bytearray(content)
        changed[place] ^= 1 << rng.randrange(8)
        yield bytes(changed)
