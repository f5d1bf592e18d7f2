import json
import math
import shutil
import sys

import pytest

import rescorer
from rescorer import testing
from rescorer.plugins.installation import code_key
from rescorer.plugins.registry import registry

PLUGINS = '''
import numpy as np
from rescorer import hookimpl
from rescorer.plugin_api import *

class Letters(Tokenizer):
    """Each letter."""
    def tokenize(self, text):
        return [Token(c, i, i + 1) for i, c in enumerate(text) if c.isalpha()]

class Uniform(Smoothing):
    def estimate(self, block, parameters):
        return block.lower, np.ones(block.context[-1] + 1)

class Faulty(Smoothing):
    def estimate(self, block, parameters):
        return -block.lower, np.ones(block.context[-1] + 1)

class Brevity(Scorer):
    def score_tokens(self, texts, *, bos=True, eos=True):
        values = np.array([-1.0 * len(text) for text in texts])
        return TokenScores(values, np.zeros(len(texts), bool), np.arange(len(texts) + 1))

class BrevitySource(ModelSource):
    def matches_name(self, name):
        return name == "brevity"
    def load(self, source):
        return Brevity()

class Capitals(Feature):
    def columns(self, lists):
        return {"capitals": [c.text.isupper() for item in lists for c in item.candidates]}

class Bars(Format):
    def read(self, source):
        for chunk in source.chunks():
            for reference, *texts in (line.split("|") for line in chunk.lines()):
                yield CandidateList([Candidate(text) for text in texts], [reference])

class Exact(Metric):
    label, higher_is_better = "Exact (% of lists)", True
    def statistics(self, texts, references):
        return [[text in references, 1] for text in texts]
    def figure(self, statistics):
        return 100 * statistics[..., 0] / statistics[..., 1]

class Shouting(Application):
    features, weights = ["capitals"], {}
    def metric(self, language):
        return "exact"

def hello(name: str):
    """Greet."""
    print("hello", name)

@hookimpl
def rescorer_tokenizers(): return {"letters": Letters}
@hookimpl
def rescorer_smoothings(): return {"uniform": "extra:Uniform", "faulty": Faulty}
@hookimpl
def rescorer_models(): return {"brevity": BrevitySource}
@hookimpl
def rescorer_features(): return {"capitals": Capitals}
@hookimpl
def rescorer_formats(): return {"bars": Bars}
@hookimpl
def rescorer_metrics(): return {"exact": Exact}
@hookimpl
def rescorer_applications(): return {"shouting": Shouting}
@hookimpl
def rescorer_commands(): return {"hello": hello}
'''
HOOK = "from rescorer import hookimpl\n@hookimpl\ndef rescorer_{}(): return {}\n"


def test_the_built_ins_are_listed_beside_others(cli, install):
    install("extra", PLUGINS)
    found = {tuple(p.values())[:3] for p in json.loads(cli("plugins", "--json").out)["plugins"]}
    assert {("smoothing", "mle", "rescorer_plugins"), ("tokenizer", "letters", "extra")} <= found
    assert "Each letter." in cli("plugins").out


def test_a_tokenizer_and_a_smoothing(cli, refused, install):
    install("extra", PLUGINS)
    cli("train", "-o", "m.rlm", "--tokenizer", "letters", "--smoothing", "uniform", stdin="abc")
    assert rescorer.load("m.rlm").score(["c, a"])[0] == pytest.approx(3 * math.log(1 / 5))
    error = refused("train", "-o", "m.rlm", "--smoothing", "faulty", stdin="abc")
    assert error.startswith("Faulty.estimate must return a probability")


def test_a_model_a_feature_a_format_a_metric_and_an_application(cli, install, tmp_path):
    install("extra", PLUGINS)
    (tmp_path / "a").write_text("NO|no|NO\nYES|YES|yes\n")
    options = ["--app", "shouting", "--format", "bars", "-m", "brevity", "--json", "-o", "out"]
    summary = json.loads(cli("rescore", "a", "--tune", "a", *options).out)
    assert (summary["metric"], summary["first_pass"], summary["rescored"]) == ("exact", 50, 100)


def test_a_command(cli, install):
    install("extra", PLUGINS)
    assert cli("hello", "world").out == "hello world\n"


def test_an_unknown_name_lists_the_known_ones(refused):
    error = refused("train", "-o", "m.rlm", "--smoothing", "knesser", stdin="a")
    assert "no smoothing 'knesser'" in error and "mle, modified-kneser-ney" in error


def test_two_plugins_with_one_name_are_both_named(refused, install):
    install("rival", HOOK.format("smoothings", {"mle": "rival:Mle"}))
    error = refused("train", "-o", "m.rlm", stdin="a")
    assert "'mle'" in error and "rival" in error and "rescorer_plugins" in error


@pytest.mark.parametrize(
    "source",
    [
        "import absent_library",
        HOOK.format("modles", {}),
        HOOK.format("models", "1 / 0"),
        HOOK.format("models", {"x": "absent_library:Source"}),
        HOOK.format("models", "{'x': int}"),
    ],
)
def test_a_broken_plugin_is_named_and_the_rest_work(cli, install, source):
    install("broken", source)
    result = cli("rank", "I am happy")
    assert "broken" in result.err and result.out.endswith("\tI am happy\n")


def test_a_model_opens_without_its_tokenizer(cli, refused, install, tmp_path):
    install("extra", PLUGINS)
    cli("train", "-o", "m.rlm", "--tokenizer", "letters", stdin="abc")
    shutil.rmtree(tmp_path / "site")
    registry.cache_clear()
    assert "letters" in cli("info", "m.rlm").out
    assert cli("score", "-m", "m.rlm", "--tokenizer", "words", stdin="a b").out
    assert refused("score", "-m", "m.rlm", stdin="a").startswith("The model m needs its tokenizer")


def test_the_contract_tests_pass_sound_plugins(install):
    install("extra", PLUGINS)
    for check, names in [
        (testing.check_tokenizer, ["letters"]),
        (testing.check_smoothing, ["uniform"]),
        (testing.check_model, ["brevity", "en"]),
        (testing.check_feature, registry().entries("feature")),
        (testing.check_metric, registry().entries("metric")),
    ]:
        for name in names:
            check(name)


@pytest.mark.parametrize(
    ("check", "name", "sound", "faulty", "message"),
    [
        ("tokenizer", "letters", "if c.isalpha()", "", "holds a space"),
        ("tokenizer", "letters", "i, i + 1", "i, i + 9", "offsets"),
        ("smoothing", "uniform", "return block.lower", "return block.lower / 2", "sum to 0.[45]"),
        ("model", "brevity", "* len(text)", "* len(texts)", "in a batch"),
        ("feature", "capitals", "c.text.isupper()", "len(lists)", "batched"),
        ("metric", "exact", "[..., ", "[", "each row"),
        ("metric", "exact", ", True", ", False", "higher_is_better"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_contract_tests_find_faults(install, check, name, sound, faulty, message):
    install("extra", PLUGINS.replace(sound, faulty))
    with pytest.raises(AssertionError, match=message):
        getattr(testing, f"check_{check}")(name)


FUSSY = """
from rescorer import hookimpl
from rescorer.plugin_api import Format, ModelSource

class Fussy(Format):
    def __init__(self, size: int): ...
    def read(self, source): return iter([])

class Broken(ModelSource):
    def matches_file(self, head): raise KeyError("oops")
    def load(self, source): ...

@hookimpl
def rescorer_formats(): return {"fussy": Fussy}

@hookimpl
def rescorer_models(): return {"broken": Broken}
"""


def test_a_plugin_that_cannot_start_affects_only_itself(cli, refused, install, tiny):
    install("fussy", FUSSY)
    tiny.save("t.rlm")
    result = cli("rescore", "-", "-m", "t.rlm", stdin='{"candidates": [{"text": "red fox"}]}')
    assert "red fox" in result.out and "broken" in result.err and "'fussy'" not in result.err
    assert "size" in refused("rescore", "-", "-m", "t.rlm", "--format", "fussy", stdin="a")


STOPS = """
from rescorer import hookimpl
from rescorer.plugin_api import Application, PairTask

class Stops(Application):
    task = "stops"

class StopsTask(PairTask):
    def answers(self, model): return [f"{text}." for text in self.inputs]

@hookimpl
def rescorer_applications(): return {"stops": Stops}

@hookimpl
def rescorer_tasks(): return {"stops": StopsTask}
"""


def test_a_task_of_pairs_gets_no_advice_about_lists(cli, install, tiny, tmp_path):
    install("stops", STOPS)
    tiny.save("t.rlm")
    (tmp_path / "pairs.tsv").write_text("red fox\tred fox.\n" * 10)
    (tmp_path / "c.yaml").write_text("models: {t: t.rlm}\ntasks: {stops: {test: pairs.tsv}}")
    result = cli("evaluate", "c.yaml", "-o", "out")
    assert "50.00" in result.out
    assert "--app" not in result.err and "--ignore" not in result.err


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege")
def test_an_editors_lock_in_a_plugin_is_not_its_code(install, tmp_path):
    install("edited", "")
    (package := tmp_path / "site/edited").mkdir()
    (package / "__init__.py").touch()
    before = code_key()
    (package / ".#__init__.py").symlink_to("user@host.1")
    assert code_key() == before
    (package / "__init__.py").write_text("changed = True")
    assert code_key() != before


def test_a_faulty_refusal_names_its_plugin(refused, install):
    install("careless", HOOK.format("refusals", {"a score.": ["text and not bytes"]}))
    assert "from careless" in refused("rescore", "-", stdin='{"candidates": ["red fox"]}')


TUNER = """
from rescorer.plugin_api import Fitted

def fit(data, models, seed=0):
    return Fitted({"seed": seed}, dict, str, lambda stream: stream.write(b"seed: %d" % seed))

@hookimpl
def rescorer_tuners(): return {"stops": fit}
"""


def test_a_tuner_takes_only_the_options_that_it_needs(cli, refused, install, tmp_path):
    install("stops", STOPS + TUNER)
    command = "tune", "-", "--app", "stops", "-o", "w.yaml"
    cli(*command, "--seed", "3")
    assert (tmp_path / "w.yaml").read_text() == "seed: 3"
    assert refused(*command, "--folds", "2").startswith("--folds is not for --app stops")
