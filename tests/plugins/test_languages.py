"""A third language, from the example plugin, with no change to the host."""

import json
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import rescorer
from rescorer import testing
from rescorer.runtime.keys import forget_models
from rescorer_plugins.spelling.checking import checker
from rescorer_plugins.spelling.checking.settings import CheckSettings
from rescorer_plugins.spelling.servers.http.server import application
from samples import EXAMPLES, write

MIXED = """# Instalação

Abra a jaanela e escolha uma opção. Take teh bus to the station. Obrigado pela atencao.

```
teh codigo
```

## Usage

Run the comand and read what os.path prints. See example.com, e.g. here.
"""
PORTUGUESE = {"jaanela": "janela", "atencao": "atenção"}
ENGLISH = {"teh bus": "the bus", "comand": "command"}


def fixed(*changes):
    text = MIXED
    for old, new in (pair for each in changes for pair in each.items()):
        text = text.replace(old, new)
    return text


@pytest.fixture(autouse=True)
def _fresh_checkers(en):
    forget_models()
    yield
    forget_models()


@pytest.fixture
def portuguese(install, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "portuguese")
    install("third", "from rescorer_portuguese import *")
    yield
    for name in [name for name in sys.modules if name.startswith("rescorer_portuguese")]:
        del sys.modules[name]


@pytest.mark.parametrize("code", ["en", "zh", "pt"])
def test_the_contract(portuguese, code):
    if code == "zh":
        pytest.importorskip("snownlp", reason="the extra zh is not installed")
    testing.check_language(code)


def test_correct_gives_each_sentence_to_its_language(portuguese, cli):
    assert cli("correct", stdin=MIXED).out == fixed(PORTUGUESE, ENGLISH)
    correction = rescorer.correct(MIXED)
    assert [MIXED[e.start : e.end] for e in correction.edits] == [
        "jaanela",
        "teh",
        "atencao",
        "comand",
    ]
    assert not correction.suggestions


@pytest.mark.parametrize(
    ("options", "changes", "left"),
    [
        (["--lang", "pt-BR"], PORTUGUESE, "English"),
        (["-m", "pt"], PORTUGUESE, "English"),
        (["--lang", "en"], ENGLISH, "Portuguese"),
    ],
)
def test_a_chosen_language_leaves_the_other_alone(portuguese, cli, options, changes, left):
    result = cli("correct", *options, stdin=MIXED)
    assert result.out == fixed(changes)
    assert result.err.count(f"Sentences in {left} are left alone") == 1


def test_english_is_corrected_as_it_is_without_the_plugin(request):
    text = "\n".join(
        line.split("\t")[0] for line in (EXAMPLES / "spelling.tsv").read_text().splitlines()
    )
    before = rescorer.correct(text), rescorer.check(text, doubtful=True)
    request.getfixturevalue("portuguese")
    forget_models()
    assert (
        before[0].edits and (rescorer.correct(text), rescorer.check(text, doubtful=True)) == before
    )


@pytest.mark.parametrize("language", [None, "en"])
def test_a_stray_common_word_leaves_english_english(portuguese, language):
    text = (
        "Supported OS: Linux.\n\nSimple setup, clear reports. Import os first. Twelve requets da."
    )
    assert rescorer.correct(text, language=language).text.startswith(
        text.partition("requets")[0] + "request"
    )
    assert "requets" in [f.original for f in rescorer.check(text, language=language)]
    assert "Simple" not in [f.original for f in rescorer.check(text, language=language)]


def test_a_model_of_a_language_with_no_plugin_keeps_its_text(portuguese):
    model = rescorer.train(
        lines := ["das haus ist schön", "der hund ist sehr gut"] * 9, language="de"
    )
    assert rescorer.check("\n\n".join(lines), model) == []


def test_tuned_weights_know_their_language(portuguese):
    fitted = rescorer.fit([("nao", "não")], app="spelling", language="pt")
    fitted.weights["threshold"] = 1.0
    fitted.save("w.yaml")
    assert "language: pt" in Path("w.yaml").read_text()
    assert (
        rescorer.correct("Abra a jaanela e escolha uma.", weights="w.yaml")
        .suggestions[0]
        .replacement
        == "janela"
    )
    found = rescorer.check(MIXED, markup="markdown", config=write("c.toml", ['weights = "w.yaml"']))
    assert [f.original for f in found if f.level == "confident"] == ["teh", "comand"]


def test_check_and_fix(portuguese, cli):
    Path("a.md").write_text(MIXED)
    found = json.loads(cli("check", "a.md", "--json", status=1).out)["findings"]
    assert [(f["line"], f["column"]) for f in found] == [(3, 8), (3, 42), (3, 80), (11, 9)]
    cli("check", "a.md", "--fix")
    assert Path("a.md").read_text() == fixed(PORTUGUESE, ENGLISH)


def test_a_users_model_takes_the_place_of_its_languages_default(portuguese):
    lines = ["Ele abre a janela e fecha a porta.", "Ela fecha a janela."] * 20
    rescorer.train(lines, language="pt").save("own.rlm")
    own = checker.checker_for(CheckSettings(models=("own.rlm",)))
    assert own.languages == ["pt", "en", "zh"]
    assert [[model.name for model in own.search.models(code)] for code in ("pt", "en")] == [
        ["own"],
        ["en"],
    ]
    assert [
        f.replacements[0] for f in own.check("Ele abre a jenala. Take teh bus to the shop.")
    ] == ["janela", "the"]


def test_serve(portuguese):
    with TestClient(application(checker.checker_for(CheckSettings()), ["*"], [])) as client:
        assert client.get("/health").json()["languages"] == ["en", "pt", "zh"]
        assert {"name": "Portuguese", "code": "pt", "longCode": "pt"} in client.get(
            "/v2/languages"
        ).json()
        answer = client.post("/correct", json={"text": MIXED, "markup": "markdown"}).json()
        assert answer["text"] == fixed(PORTUGUESE, ENGLISH)
        assert client.post("/score", json={"sentences": ["o trem já saiu"]}).json()["model"] == "pt"
        answer = client.post("/v2/check", data={"text": "Ela nao veio.", "language": "auto"}).json()
        assert answer["language"]["name"] == "Portuguese"
        assert answer["matches"][0]["replacements"][0] == {"value": "não"}


def test_ispell_knows_the_language_by_its_name(portuguese, cli):
    assert cli("ispell", "-l", "-d", "Portuguese", stdin="janela jaanela\n").out == "jaanela\n"


GREEK = """
from rescorer import hookimpl
from rescorer.plugin_api import Language

class Greek(Language):
    name, script, model, tokenizer = "Greek", "Greek", "el.rlm", "words:punctuation=true"
    sample = "η γάτα πίνει γλάα"

@hookimpl
def rescorer_languages():
    return {"el": Greek}
"""


def test_a_language_in_another_script_needs_only_a_model(install):
    install("greek", GREEK)
    model = rescorer.train(["η γάτα πίνει γάλα", "ο σκύλος πίνει νερό"] * 20, language="el-GR")
    model.save("el.rlm")
    assert model.info()["tokenizer"] == "words:punctuation=true"
    testing.check_language("el")
    correction = rescorer.correct("Take teh bus.\n\nη γάτα πίνει γλάα", threshold=0.01)
    assert correction.text == "Take the bus.\n\nη γάτα πίνει γάλα"


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"Greek", "el.rlm"', '"Latin", "el.rlm"', "needs common_words"),
        ('"el.rlm"', '"en"', "its model's language is en"),
        ('"el.rlm"', "None", "no default model"),
        ("γλάα", "γάλα", "must have a misspelling"),
        (
            "    sample =",
            "    def corrector(self, only_homophones): return 1\n    sample =",
            "corrector must",
        ),
    ],
)
def test_the_contract_catches_a_faulty_language(install, old, new, problem):
    install("greek", GREEK.replace(old, new))
    rescorer.train(["η γάτα πίνει γάλα"] * 20, language="el").save("el.rlm")
    with pytest.raises(AssertionError, match=problem):
        testing.check_language("el")


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("Greek}", '"absent:Greek"}', "failed to import"),
        ('"el":', '"el-GR":', "Rename it to 'el'"),
        ('"Greek", "el.rlm"', '"Greec", "el.rlm"', "must name a script"),
        ("    sample =", "    common_words = None\n    sample =", "must have a set"),
        ("    sample =", "    def __init__(self, size): ...\n    sample =", "needs its size"),
    ],
)
def test_a_faulty_language_is_left_out(install, cli, old, new, note):
    install("greek", GREEK.replace(old, new))
    result = cli("check", write("a.txt", ["Take teh bus. γλάα"]), status=1)
    assert "teh" in result.out and result.err.count(note) == 1


def test_a_language_with_no_model_is_not_checked_unless_one_is_given(install):
    install("greek", GREEK.replace('"el.rlm"', "None"))
    text, model = (
        "Take teh bus.\n\nη γάτα πίνει γλάα",
        rescorer.train(["η γάτα πίνει γάλα"], language="el"),
    )
    assert [e.original for e in rescorer.correct(text).edits] == ["teh"]
    assert [f.original for f in rescorer.check(text)] == ["teh"]
    assert [f.original for f in rescorer.check(text, model)] == ["teh", "γλάα"]
