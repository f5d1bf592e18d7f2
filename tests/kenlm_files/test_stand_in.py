"""`rescorer.compat.kenlm` behaves as the module that it stands in for."""

import copy
import inspect
import math
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import rescorer
from kenlm_files.make_samples import LINES, SAMPLES, build
from rescorer.compat import kenlm as stand_in
from samples import EXAMPLES

PATH = str(SAMPLES / "probing.binary")


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_it_has_every_name(kenlm):
    classes = {name for name, value in vars(kenlm).items() if inspect.isclass(value)}
    assert classes == {*stand_in.__all__}
    for name in classes - {"Model", "LanguageModel"}:
        assert public(getattr(kenlm, name)) <= public(getattr(stand_in, name))
    assert public(kenlm.Model(PATH)) == public(stand_in.Model(PATH))
    for name in ("LoadMethod", "ARPALoadComplain"):
        theirs, ours = getattr(kenlm, name), getattr(stand_in, name)
        assert all(getattr(theirs, key) == getattr(ours, key) for key in public(theirs))


def observed(module):
    """Return what a program sees of a module."""
    config = module.Config()
    facts = [config.load_method, config.show_progress, config.arpa_complain]
    config.load_method = module.LoadMethod.LAZY
    model = pickle.loads(pickle.dumps(module.LanguageModel(PATH.encode(), config)))
    facts += [model.order, model.path.decode(), repr(model), type(model).__name__]
    facts += [word in model for word in ("w1", b"w1", "<s>", "<unk>", "", "w1 w2", "zebra")]
    for text in [*LINES, " w1\tw2\n\x0bw3\xa0w1 ", b"w1 \xff", "<s> w1 </s>"]:
        facts.append(math.log(model.perplexity(text)))
        for bos, eos in [(True, True), (True, False), (False, True), (0, None)]:
            facts.append(model.score(text, bos=bos, eos=eos))
            facts += [value for row in model.full_scores(text, bos, eos) for value in row]
    for start in (model.BeginSentenceWrite, model.NullContextWrite):
        start(state := module.State())
        for word in "w1 w2 w1 zebra w3 </s>".split():
            before, after = copy.copy(state), module.State()
            result = model.BaseFullScore(state, word, after)
            facts += [result.log_prob, result.ngram_length, result.oov, before == after]
            facts += [model.BaseScore(before, word, state), hash(state) == hash(after)]
            facts += [state <= after, state < after, state != after]
    return facts


def test_a_program_sees_the_same(kenlm):
    assert observed(stand_in) == pytest.approx(observed(kenlm), abs=1e-3)


def test_it_raises_the_same_errors(kenlm):
    Path("text.txt").write_text("no model\n")
    for module in (kenlm, stand_in):
        for path in ("absent.binary", "text.txt"):
            with pytest.raises(OSError, match=f"Cannot read model '{path}'"):
                module.Model(path)
        with pytest.raises(TypeError, match="Cannot convert"):
            module.Model(PATH).score(["w1"])
        with pytest.raises(TypeError):
            module.Model(PATH).BaseScore(module.State(), 5, module.State())


def test_a_state_from_another_model_is_harmless():
    rescorer.train(EXAMPLES / "sentences.txt", order=6).save("large.rlm")
    large, small, state = stand_in.Model("large.rlm"), stand_in.Model(PATH), stand_in.State()
    for word in (EXAMPLES / "sentences.txt").read_text().lower().split()[-50:]:
        large.BaseScore(state, word, state)
        assert small.BaseScore(state, "w1", stand_in.State()) < 0


def test_threads_share_a_model():
    model, lines = stand_in.Model(SAMPLES / "trie-wordless.binary"), LINES * 500
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(model.score, lines)] == [model.score(line) for line in lines]


DECODING = """
import sys
import numpy as np
if sys.argv[1] == "stand-in":
    import rescorer.compat
    rescorer.compat.install()
import kenlm
from pyctcdecode import build_ctcdecoder

assert ("rescorer" in kenlm.__name__) == (sys.argv[1] == "stand-in")
labels = ["", *" abcdefghijklmnopqrstuvwxyz'"]
for path in ("m.arpa", "m.binary", None):
    decoder = build_ctcdecoder(labels, path)
    for line in open("said.txt").read().splitlines():
        path = [label for letter in line for label in (labels.index(letter), 0)]
        noise = np.random.default_rng(len(line)).normal(size=(len(path), len(labels)))
        print(decoder.decode(6 * np.eye(len(labels))[path] + 1.6 * noise, beam_width=20))
"""


def test_the_recipe_for_pyctcdecode_is_the_one_that_ci_runs():
    for name in ("docs/kenlm.md", ".ci/run"):
        text = (EXAMPLES.parent / name).read_text()
        assert re.search(r"install (--quiet )?--no-deps pyctcdecode\S* pygtrie\n", text)


def test_pyctcdecode_gives_the_same_transcripts(kenlm):
    pytest.importorskip("pyctcdecode", reason="the peer pyctcdecode is not installed")
    model = rescorer.train(EXAMPLES / "everyday.txt", order=3)
    model.save("m.arpa")
    build("m.arpa", "m.binary", "-q 8 trie")
    said = model.tokenizer.spaced((EXAMPLES / "everyday.txt").read_text().splitlines()[:12])
    Path("said.txt").write_text("\n".join(" ".join(line.split()) for line in said))
    theirs, ours = (
        subprocess.check_output([sys.executable, "-c", DECODING, which], text=True).splitlines()
        for which in ("real", "stand-in")
    )
    assert ours == theirs and ours[:12] != ours[24:]  # The model does change the transcripts.
