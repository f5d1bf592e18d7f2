"""Damages sample files at random, and uses each. The only outcomes are a result and our own error.

    NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=checked python tests/fuzzing.py TRIALS [SEED]

It writes into the working folder, where the file of a failed trial stays.
"""

import io
import json
import logging
import os
import random
import re
import shutil
import sys
import warnings
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pocketsphinx
import safetensors.numpy

import rescorer
from kenlm_files.make_samples import SAMPLES
from rescorer.compat import kenlm as stand_in
from rescorer.decoding import search
from rescorer.decoding.lattice import Lattice
from rescorer.ngram import mapping
from rescorer.plugins.registry import registry
from samples import zipf_corpus
from speech_samples import SLF, WORDS, frames_of, kaldi_binary, kaldi_compact

CORPUS = [*zipf_corpus(12, words=12), "a_word_of_over_eight_bytes w1"]
TOKENS = [
    *b'nan inf -inf 1e999 -0 0 -1 1_0 null true [] {} "" " , : | ||| = \\ <s> </s> <unk>'.split(),
    *(b"", b" ", b"\t", b"\n", b"\r", b"\0", b"\xff", b"9" * 5_000, b"[" * 5_000, b"\\ud800"),
    *(each.encode() for each in "²٣\u2028\x1c\ufeff🙂"),
]
NUMBERS = [
    *(n.to_bytes(4, "little") for n in (0, 1, 7, 2**31 - 1, 2**31, 2**32 - 1)),
    b"\0\0\x80\x7f",
]


def alternatives(key, **more):
    return {"alternatives": [{key: "w1 w2", **more}, {key: "w3", **more}]}


RECORD = {"id": 1, "reference": "w1", "candidates": [{"text": "w1 w2", "scores": {"s": -1.5}}] * 2}
LISTS = {
    "jsonl": f"{json.dumps(RECORD)}\n" * 2,
    "array": json.dumps([RECORD], indent=1),
    "hyporadise": json.dumps([{"input": ["w1", "w2"], "output": "w1", "score": [0, -1]}]),
    "mlm": json.dumps({"u": {"hyp_1": {"score": -1, "text": "w1"}, "ref": "w1"}}),
    "google": json.dumps({"results": [alternatives("transcript")]}),
    "aws": json.dumps(
        {"jobName": "j", "results": {"segments": [alternatives("transcript", items=[{}])]}}
    ),
    "vosk": json.dumps(alternatives("text", confidence=-1.5)),
    "moses": "0 ||| w1 |0-0| ||| d: 0 -1 lm= -4 ||| -2\n1 ||| w@@ 2 ||| d: 1 2 lm= 3 ||| -2\n",
    "fairseq": "S-1\tx\nT-1\tw1\nH-1\t-0.5\tw1 w2\nD-1\t-0.5\tw1\nP-1\t-1 -0.5\n",
    "nemo": "w1\t-1\nw2\t-2\nw3\t-1.5\nw4\t-3\n",
    "csv": 'id,rank,text,score,reference\na,1,"w1, w2",-1,w1\na,2,w2,-2.5,w1\n',
    "blocks": "w1 w2\nw2\n\nw3\nw4\n",
    "kaldi/text": "u-1 w1\nu-2 w2\n",
    "kaldi/ac_cost": "u-1 10\nu-2 12.5\n",
    "espnet/1best_recog/text": "u w1\nv w2\n",
    "espnet/1best_recog/score": "u tensor(-1.5)\nv -2\n",
    "systems/a": "w1 (u1)\nw2 (u2)\n",
    "systems/b": "w3 (u1)\nw4 (u2)\n",
}


def damaged_text(data, rng):
    pieces = re.findall(rb"[\w.-]+|\W", data) if rng.random() < 0.7 else data.splitlines(True)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(pieces) + 1)
        end = rng.choice([start, start + 1, start + 1, start + 3, len(pieces)])
        pieces[start:end] = [rng.choice(rng.choice([TOKENS, pieces or TOKENS]))]
    return b"".join(pieces)


def damaged_binary(data, rng, places):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        place = rng.choice(places)
        new = rng.choice([rng.choice(NUMBERS), rng.randbytes(1), data[rng.choice(places) :][:16]])
        place -= place % 4 * (len(new) > 1)
        data[place : place + len(new)] = new[: len(data) - place]
    return bytes(data)


def use_model(path, other):
    """Each part by itself, since a large .rlm file is scored without being verified."""
    model = rescorer.load(path)
    words = np.arange(3, dtype=np.int32)[:, None]
    lattice = Lattice(np.array([0, 3]), np.arange(4), np.arange(1, 4), words, np.zeros(3, "f4"))
    for work in (
        lambda: model.perplexity(CORPUS),
        lambda: model.predict("w1 w2"),
        lambda: model.predict("w1 _ w2"),
        lambda: model.generate(length=3, seed=0),
        lambda: search.best_paths(model, lattice, 2),
        lambda: model.ngrams("* *"),
        lambda: model.save("out.arpa"),
        lambda: model.save("out.rlm", bits=4),
        lambda: rescorer.prune(model, threshold=0.01),
        lambda: rescorer.mix([model, other]),
    ):
        with refusable():
            work()


def use_kenlm(path, other):
    use_model(path, other)
    model, state = stand_in.Model(path), stand_in.State()
    for line in CORPUS:
        model.score(line)
        for word in line.split():
            model.BaseScore(state, word, state)


def use_lists(path, model):
    ranked = [*rescorer.rescore(path.parts[0], model)]
    for name in ("jsonl", "moses", "kaldi", "trn", "text"):
        with suppress(rescorer.RescorerError):  # A format refuses what it could not read back.
            registry().create("format", name).write(ranked, io.BytesIO())


@contextmanager
def refusable(outcomes=None):
    try:
        yield
    except rescorer.RescorerError:
        if outcomes is not None:
            outcomes["refused"] += 1


def targets(model):
    """Each sample, how to damage it, and how to use it."""
    model.save("m.arpa")
    model.save("m.rlm")
    peer = pocketsphinx.NGramModel.readfile("m.arpa")
    peer.write("m.bin", peer.str_to_type("bin"))

    def rlm(data, rng):
        return damaged_binary(data, rng, range(len(data) - 4))

    def forged(data, rng):
        return (body := rlm(data, rng)[:-4]) + zlib.crc32(body).to_bytes(4, "little")

    def kenlm(data, rng):
        return damaged_binary(data, rng, rng.choice([range(88, 160), *[range(len(data))] * 4]))

    def sphinx(data, rng):  # Between its header and its trie lie the codebooks.
        return damaged_binary(data, rng, [*range(19, 60), *range(3 << 18, len(data))])

    yield Path("m.arpa"), damaged_text, use_model
    yield from ((Path("m.rlm"), damage, use_model) for damage in (rlm, forged))
    model.save("compact.rlm", to="compact")
    model.save("quantised.rlm", bits=3)
    yield from ((Path(name), forged, use_model) for name in ("compact.rlm", "quantised.rlm"))
    for name in ("probing", "probing-wordless", "trie", "trie-both"):
        yield Path(shutil.copy(SAMPLES / f"{name}.binary", ".")), kenlm, use_kenlm
    yield Path("m.bin"), sphinx, use_model
    yield from speech_targets()
    for name, text in LISTS.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    yield from ((Path(name), damaged_text, use_lists) for name in LISTS)


def speech_targets():
    def anywhere(data, rng):
        return damaged_binary(data, rng, rng.choice([range(min(len(data), 140)), range(len(data))]))

    def use(path, model):
        rescorer.decode(path, None, model, beam=4, k=2)

    def use_labels(path, model):
        rescorer.decode(frames, path, model, beam=4, k=2)

    labels = ["<pad>", "|", "W", "1", "2"]
    frames = frames_of("W1|W2", labels, noise=4)
    np.save("u.npy", frames)
    np.savez("u.npz", u=frames)
    safetensors.numpy.save_file({"u": frames}, "u.safetensors")
    Path("u.lat").write_bytes(kaldi_binary())
    texts = {"u.slf": SLF, "u.txt": kaldi_compact(), "u.json": json.dumps(frames.round(1).tolist())}
    listed = {
        "vocab.json": json.dumps(dict(zip(labels, range(5), strict=True))),
        "l.txt": "\n".join(labels),
    }
    for name, text in (texts | listed | {"words.txt": WORDS}).items():
        Path(name).write_text(text)
    yield from ((Path(f"u.{kind}"), anywhere, use) for kind in ("npy", "npz", "safetensors", "lat"))
    yield from ((Path(name), damaged_text, use) for name in texts)
    yield from ((Path(name), damaged_text, use_labels) for name in listed)


def fuzz(trials, seed=0):
    # Damage must reach the kernels, so the file is mapped and its checksum is not read.
    mapping._SMALL_BYTES, os.environ["RESCORER_VERIFY"] = 0, "0"
    model, outcomes = rescorer.train(CORPUS, tokenizer="whitespace"), {}
    for path, damage, use in targets(model):
        use(path, model)
        sample, counts = path.read_bytes(), Counter(tried=trials)
        for trial in range(trials):
            path.unlink()  # It may still be mapped.
            path.write_bytes(damage(sample, random.Random(f"{seed} {trial}")))
            with refusable(counts):
                use(path, model)
        path.unlink()
        path.write_bytes(sample)
        outcomes[f"{path} {damage.__name__}"] = counts
    return outcomes


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("error", RuntimeWarning)
    print(json.dumps(fuzz(*map(int, sys.argv[1:]))))
