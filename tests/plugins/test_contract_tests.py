"""The contract tests of formats and applications pass sound plugins, and catch faulty ones."""

import pytest

import rescorer
from rescorer import testing
from samples import EXAMPLES, write

SAMPLES = {
    "jsonl": ['{"candidates": ["a", "b"]}', '{"candidates": ["c"]}'],
    "moses": ["0 ||| a b ||| lm= -1 ||| -1", "0 ||| a c ||| lm= -2 ||| -2"],
    "kaldi": ["u-1 a b", "u-2 a c"],
    "csv": ["id,text,score", "1,a,-1", "1,b,-2"],
    "blocks": ["a", "b", "", "c"],
    "text": None,
    "trn": None,
}
PLUGINS = """
import re
import numpy as np
from rescorer import hookimpl
from rescorer.plugin_api import *
from rescorer_plugins.spelling.noisy_channel.deletion_index import DeletionIndex, Spelled
from rescorer_plugins.spelling.noisy_channel.error_model import ErrorModel
from rescorer_plugins.spelling.noisy_channel.layout import Layout
from rescorer_plugins.spelling.noisy_channel.lexicon import Lexicon

class Bars(Format):
    def matches(self, source):
        return "!" in source.head and "{" not in source.head

    def read(self, source):
        for where, line in source.lines():
            yield CandidateList([Candidate(text) for text in line.split("!")], where=where)

class Dictation(Application):
    features, weights = ("scores", "length"), {"score": 1.0, "lm": 0.5}

class Neighbours(Proposals):
    'A corrector from the building blocks: each non-word may be a word that is one edit away.'

    def __init__(self, text, lexicon, index, errors):
        layout, builder = Layout(text, lexicon, set()), LatticeBuilder()
        self.rows = []
        self.spans, self.unknown, nodes = layout.spans, layout.unknown, np.arange(len(layout.spans))
        builder.add_all(nodes, nodes + 1, layout.ids)
        for node in np.flatnonzero(layout.unknown):
            typed = Spelled.of([text[slice(*layout.spans[node])]])
            queries, near = index.near(typed, 1)
            costs = errors.costs(lexicon.spelled, near, typed, queries)
            for word, cost in dict(zip(near, costs)).items():
                builder.add(node, node + 1, [lexicon.entries["id"][word]], 9 - cost)
                self.rows.append((node, lexicon.words[word], cost))
        self.lattice, added = builder.build(layout.sentences)
        self.edits = np.maximum(added - len(nodes), -1)
        self.nodes = np.array([row[0] for row in self.rows], int)
        self.targets = self.nodes + 1

    def features(self, edits):
        return {"cost": np.array([self.rows[edit][2] for edit in edits])}

    def describe(self, edit):
        return self.rows[edit][1], "non-word"

class Simple(CorrectionApplication, Proposer):
    def default_weights(self):
        return {"lm": 1.0, "cost": -1.0, "threshold": 0.5, "second:threshold": 0.5}

    def proposer(self, model, weights, words, confusions):
        lexicon = Lexicon(model, Orthography())
        self.parts = lexicon, DeletionIndex.of(lexicon.spelled, 1), ErrorModel(weights)
        return self

    def propose(self, text, weights):
        return Neighbours(text, *self.parts)

class Upper(ConversionApplication, Converter):
    language = "en"

    def converter(self, model):
        return self

    def options(self, texts):
        builder = LatticeBuilder()
        for node in range(len(texts)):
            builder.add(node, node + 1, [EOS])
        return Options(builder.build(range(len(texts) + 1))[0], lambda arcs: texts[arcs[0]].upper())

@hookimpl
def rescorer_formats():
    return {"bars": Bars}

@hookimpl
def rescorer_applications():
    return {"dictation": Dictation, "simple": Simple, "upper": Upper}
"""


@pytest.mark.parametrize("name", SAMPLES)
def test_built_in_formats(name):
    testing.check_format(name, SAMPLES[name] and write("sample", SAMPLES[name]))


@pytest.mark.parametrize("name", ["asr", "translation", "spelling", "homophones", "pinyin"])
def test_built_in_applications(name, en):
    if name == "pinyin":
        pytest.importorskip("snownlp", reason="the extra zh is not installed")
    testing.check_application(name)


def check_all(model):
    testing.check_format("bars", write("sample", ["a!b"]))
    for name in ("dictation", "simple", "upper"):
        testing.check_application(name, model, ["the kettle", "", "teh ketle is on"])


@pytest.fixture
def model():
    return rescorer.train(EXAMPLES / "sentences.txt")


def test_plugins_that_are_made_of_the_building_blocks(install, model):
    install("extra", PLUGINS)
    check_all(model)
    assert rescorer.correct("Put the ketle on.", model, app="simple").text == "Put the kettle on."


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"!" in source.head and "{" not in source.head', "source.is_text", "must not take over"),
        ('"!" in source.head', '"!" in source.head or source.is_text', "must not"),
        ('"!" in source.head', "any(source.lines())", "may get a folder"),
        ('"!" in source.head and "{" not in source.head', "False", "must match sample"),
        (", where=where", "", "must name its file and line"),
        ("Candidate(text)", "Candidate(text, {'s': np.nan})", "must be finite"),
        ('"length")', '"lenght")', "no feature 'lenght'"),
        ('"lm": 0.5', '"model": 0.5', "no feature has the weights"),
        ('"second:threshold": 0.5', "", "need a second:threshold"),
        ('[lexicon.entries["id"][word]]', "[10**6]", "has the word ids"),
        ("node + 1, [EOS]", "node + 2, [EOS]", "no later node of its sentence"),
        ("texts[arcs[0]].upper()", "texts[0].upper()", "depends on the rest of its batch"),
    ],
)
def test_faulty_plugins_are_caught(install, model, old, new, problem):
    assert old in PLUGINS
    install("extra", PLUGINS.replace(old, new))
    with pytest.raises(AssertionError, match=problem):
        check_all(model)


def test_f1_is_a_metric():
    testing.check_metric("f1")
    record = {
        "source": "teh cat si",
        "reference": "the cat is",
        "candidates": ["the cot si", "the cat is"],
    }
    summary = rescorer.rescore([record], metric="f1", weights={"rank": 1}).summary()
    assert (summary["first_pass"], summary["rescored"]) == (50, 100)
    record = {"reference": "the cat is", "candidates": ["teh cat si", "the cat si"]}
    summary = rescorer.rescore([record], metric="f1", weights={"rank": 1}).summary()
    assert (summary["first_pass"], summary["rescored"]) == (0, pytest.approx(200 / 3))
