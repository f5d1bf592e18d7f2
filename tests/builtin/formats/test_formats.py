import gzip
import json
from pathlib import Path

import pytest

import rescorer
from rescorer.ranking.inputs.lists import read_lists
from samples import write

TWO = [("a", [("the cat", -1), ("the hat", -2.5)]), ("b", [("a dog", -3)])]


def read(*paths, **options):
    """Each list's id, with its texts and first-pass scores."""
    return [
        (item.fields.get("id"), [(c.text, c.scores.get("first_pass")) for c in item.candidates])
        for item in read_lists(list(paths), **options).lists()
    ]


def first(path, **options):
    return next(read_lists(path, **options).lists())


def folder(name, files):
    for path, lines in files.items():
        Path(name, path).parent.mkdir(parents=True, exist_ok=True)
        write(Path(name, path), lines)
    return name


KALDI = {
    "text": ["u-7-1 the cat ", "u-7-10 a cat ", "u-7-2 ", "v-1 a dog "],
    "ac_cost": ["v-1 10 ", "u-7-1 100 ", "u-7-2 120 ", "u-7-10 300 "],
    "lm_cost": ["u-7-1 5 ", "u-7-10 6 ", "u-7-2 7 ", "v-1 1 "],
}


@pytest.mark.parametrize("path", ["k", "k/text", "k/ac_cost"])
def test_kaldi_costs_become_scores_in_the_order_of_rank(path):
    folder("k", KALDI)
    assert read(path, format="kaldi" if "cost" in path else None) == [
        ("u-7", [("the cat", -15), ("", -19), ("a cat", -36)]),
        ("v", [("a dog", -2)]),
    ]
    assert first("k", format="kaldi:acoustic_scale=1").candidates[0].scores == {
        "first_pass": -105,
        "ac": -100,
        "lm": -5,
    }


def test_a_kaldi_cost_that_is_missing_is_named(refused):
    folder("k", KALDI | {"lm_cost": KALDI["lm_cost"][:-1]})
    assert refused("rescore", "k").startswith("k/text, line 4: the id 'v-1' is not in k/lm_cost")


def test_espnet_folders_go_by_their_numbers():
    files = {}
    for job, id in ((10, "late"), (2, "early")):
        for k in range(1, 11 if job == 2 else 2):
            place = f"logdir/output.{job}/{k}best_recog"
            files[f"{place}/text"] = [f"{id} TEXT {k}"]
            files[f"{place}/score"] = [f"{id} tensor(-{k}.5{', device=0' * (k % 2)})"]
    assert read(folder("e", files)) == [
        ("early", [(f"TEXT {k}", -k - 0.5) for k in range(1, 11)]),
        ("late", [("TEXT 1", -1.5)]),
    ]


@pytest.mark.parametrize(
    ("line", "scores"),
    [
        ("0||| the cat  ||| d: 0 -1 lm: -4 ||| -2", {"d_0": 0, "d_1": -1, "lm": -4}),
        ("0 ||| the |0-0| cat |1-2|  ||| LM0= -4 ||| -2 ||| 0-0 1-1", {"LM0": -4}),
        ("0 ||| the cat ||| lm_0=-4 WordPenalty=-1e-1 ||| -2", {"lm_0": -4, "WordPenalty": -0.1}),
        ("0 ||| the cat ||| -4 -5 ||| -2", {"f_0": -4, "f_1": -5}),
        ("0 ||| the cat ||| -4 ||| -2", {"f": -4}),
        ("0 ||| the c@@ at ||| 0-0 1-1 ||| WordScores= -1 -1 ||| F0= -2 ||| -2", {"F0": -2}),
        ("0 ||| ▁the ▁c at ||| -2", {}),
    ],
)
def test_the_dialects_of_moses_lists(cli, line, scores):
    [candidate] = first(write("a", [line])).candidates
    assert (candidate.text, candidate.scores) == ("the cat", {"first_pass": -2, **scores})
    cli("rescore", "a", "--output-format", "moses", "-o", "b")
    [again] = first("b").candidates
    assert (again.text, again.fields.get("raw")) == ("the cat", candidate.fields.get("raw"))
    assert (
        again.scores.items() >= scores.items()
        and {"lm_en", "consensus_chrf"} <= again.scores.keys()
    )


def test_a_feature_that_a_decoder_leaves_out_is_zero():
    item = first(write("a", ["0 ||| a ||| lm=-1 ||| -1", "0 ||| a ||| lm=-2 oov=1 ||| -2"]))
    assert [c.scores["oov"] for c in item.candidates] == [0, 1]


def test_fairseq_is_sorted_by_id_and_its_marks_are_undone():
    lines = [
        "2024-01-01 | INFO | loading",
        *("S-10\tein hu@@ nd", "T-10\ta <<unk>>", "H-10\t-0.5\ta do@@ g", "P-10\t-1 -0.5"),
        *("S-9\tist", "T-9\tit &apos;s", "H-9\t-0.1\tx", "D-9\t-0.1\tit &apos;s", "P-9\t-0.1"),
        *("H-9\t-0.2\t", "D-9\t-0.2\t", "P-9\t-0.2"),
        "Generate test with beam=5: BLEU4 = 1.0",
    ]
    assert read(write("a", lines)) == [(9, [("it 's", -0.1), ("", -0.2)]), (10, [("a dog", -0.5)])]
    _, item = read_lists("a").lists()
    assert (item.source, item.references) == ("ein hund", ["a <unk>"])
    assert item.candidates[0].scores["sum"] == -1.5
    assert read("a", keep_marks=True)[1] == (10, [("a do@@ g", -0.5)])


def test_nemo_beams_and_their_manifest(refused):
    write("a.tsv", ["the cat\t-1", "\t-2", "a dog\t-1.5", "a fog\t-3"])
    assert read("a.tsv") == [
        (0, [("the cat", -1), ("", -2)]),
        (1, [("a dog", -1.5), ("a fog", -3)]),
    ]
    write("m.json", [json.dumps({"audio_filepath": "1.wav", "text": t}) for t in ("x y", "z")])
    assert [i.references for i in rescorer.rescore("a.tsv", references="m.json")] == [
        ["x y"],
        ["z"],
    ]
    assert "line 3: the score rises inside a beam of 3" in refused(
        "rescore", "a.tsv", "--format", "nemo:3"
    )


def alternatives(key, **more):
    return {"alternatives": [{key: "the cat", **more}, {key: " the hat"}]}


JSON = {
    "hyporadise": ([{"input": ["the cat", "the hat"], "output": "x", "score": [0, -1]}], None),
    "am_score": ([{"id": 4, "input": ["the cat", "the hat"], "am_score": [0, -1]}], 4),
    "no scores": ([{"input": ["the cat", "the hat"], "input1": "x"}], None),
    "mlm": (
        {
            "u": {
                "hyp_10": {"score": -1, "text": " the hat"},
                "ref": "x",
                "hyp_2": {"score": 0, "text": " the cat"},
            }
        },
        "u",
    ),
    "google": ({"results": [alternatives("transcript", confidence=0.9), {}]}, None),
    "aws": (
        {
            "jobName": "j",
            "results": {"segments": [alternatives("transcript", items=[{"confidence": "0.5"}])]},
        },
        None,
    ),
    "vosk": (
        [
            {"partial": "the"},
            {
                "alternatives": [
                    {"text": "the cat", "confidence": 0},
                    {"text": "the hat", "confidence": -1},
                ]
            },
            {"text": ""},
        ],
        None,
    ),
}


@pytest.mark.parametrize("name", JSON)
def test_json_however_it_is_laid_out(name):
    value, id = JSON[name]
    values = value if isinstance(value, list) else [value]
    layouts = [[json.dumps(value, indent=n)] for n in (None, 2)]
    layouts += [[json.dumps(each, indent=n) for each in values] for n in (None, 2)]
    for lines in layouts:
        assert read(write("a", lines)) == [(id, [("the cat", 0), ("the hat", -1)])]


@pytest.mark.parametrize(
    "text",
    [
        "id,text,score\na,the cat,-1\na,the hat,-2.5\nb,a dog,-3\n",
        'sep=;\r\nRun 7;;\r\n\r\nUtt ID;Hypothesis;Score\r\na;"the cat";-1\r\n;;\r\n'
        "a;the hat;-2,5\r\nb;a dog;−3",
        '\ufeff"id"\t"text"\t"cost"\t\n"a"\t"the cat"\t1\t\na\tthe hat\t2.5\nb\t a dog\t3\n',
        "rank, id, text, score, wer\n2, a, the hat, -2.5, 50\n1, a, the cat, -1, 0\n"
        "rank, id, text, score, wer\n1, b, a dog, -3, 0\n",
    ],
)
def test_tables_as_people_save_them(text):
    Path("a.gz").write_bytes(gzip.compress(text.encode()))
    assert read("a.gz") == TWO
    assert list(first("a.gz").candidates[0].scores) == ["first_pass"]


def test_a_table_with_columns_of_other_names():
    write("a", ["clip\twords\tx\tgold\tspeaker", '1\t"Go," he said\t-1\tgo\tAnn'])
    item = first("a", format="csv:id=clip,text=words,scores=x,reference=gold")
    assert item.references == ["go"]
    assert item.candidates[0].fields == {
        "text": '"Go," he said',
        "scores": {"x": -1},
        "speaker": "Ann",
    }


def test_blocks_also_from_a_pipe(cli):
    result = cli("rescore", "--output-format", "text", stdin="I ma happy\nI am happy\n \n\nyes\n")
    assert result.out == "I am happy\nyes\n"


def test_one_file_for_each_system(refused):
    folder("s", {"a.txt": ["one", "", "three"], "b.txt": ["won", "too", "tree", ""]})
    expected = [["one", "won"], ["", "too"], ["three", "tree"]]
    for paths in (["s"], ["s/a.txt", "s/b.txt"]):
        assert [[text for text, _ in texts] for _, texts in read(*paths)] == expected
    assert {"system:a", "system:b"} <= next(rescorer.rescore("s")).candidates[0].features.keys()
    assert "among the candidates" in refused("rescore", "s", "--reference", "s/a.txt")
    write("s/c.txt", ["one"])
    assert refused("rescore", "s").startswith("s/a.txt, line 2: s/c.txt lacks this line")


def test_files_of_lists_are_read_in_turn():
    write("1", ["id,text,score", "a,the cat,-1", "a,the hat,-2.5"])
    assert read("1", write("2", ["text,id,score", "a dog,b,-3"])) == TWO


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["id,text", "a,x", "b,y", "a,z"], "a, line 4: the id 'a' has come before"),
        (["id,text,score", "a,yes, no,-1"], "a, line 2: the header has 3 columns and this row 4"),
        (["id,text,score", "a,x,"], "a, line 2: the score is ''"),
        (["id,text,score", 'a,x,"-1,234"'], "a, line 2: the score is '-1,234'"),
        (["id,text", "a,x", ",y"], "a, line 3: no id"),
        (["id,text", 'a,"x', "a,y"], "a, line 2: unexpected end of data"),
        (["id,text,ref", "a,x,p", "a,y,q"], "a, line 3: the reference differs"),
        (["id,text,translation", "a,x,y"], "a, line 1: the text could be text or translation"),
        (["Run 1", "", "clip,words", "a,x", "a,y"], "a: the format is not recognised"),
        (["clip,words", "a,x"], "a: the format is not recognised"),
        (["0 ||| a ||| x= 1 ||| -1", "0 ||| b ||| x="], "a, line 2: no total score"),
        (["0 ||| a ||| x= 1 ||| nan"], "a, line 1: the score is 'nan'"),
        (['[{"input": ["a"]},', '{"input": "a"}]'], "a, line 2: Expected `array`"),
        (['[{"input": ["a"]},', '{"input": ["a"'], "a, line 2: not valid JSON"),
        (['[{"input": ["a"], "score": [1, 2]}]'], "a, line 1: the texts and the scores differ"),
        (['{"jobName": "j", "results": {"items": []}}'], "a, line 1: this transcript has no alt"),
        (["u1", "0 1 5 0.5,10.25,1_2", "1 2 6 0,3,", "2"], "a: this is a Kaldi lattice"),
        (["VERSION=1.0", "N=3 L=2"], "a: this is an HTK lattice"),
        (["[[-22, -19.5], [-1, 0]]"], "a: this is an array of numbers, such as CTC output"),
        ([""], "a: no candidate lists"),
        (["[]"], "a: no candidate lists"),
    ],
)
def test_faults_are_named(refused, lines, message):
    assert refused("rescore", write("a", lines)).startswith(message)


LISTS = ["id,text", "u1,the cat", "u2,a dog"]


@pytest.mark.parametrize(
    "lines",
    [["u2 a fog", "", "u1\tthe cat"], ["a fog (u2)", "the cat (u1)"], ["the cat", "a fog", ""]],
)
def test_references_from_a_file(cli, lines):
    files = [write("a", LISTS), "--reference", write("r", lines)]
    assert json.loads(cli("rescore", *files, "-o", "out", "--json").out)["rescored"] == 25
    assert json.loads(Path("out").read_text().splitlines()[1])["reference"] == "a fog"


def test_numbered_lists_find_their_lines(cli):
    lists = write("a", ["1 ||| b ||| -1"])
    files = ["--reference", write("r", "xy"), "--reference", write("q", "vw"), "--source", "r"]
    result = cli("rescore", lists, *files)
    assert json.loads(result.out).items() >= {"references": ["y", "w"], "source": "y"}.items()
    assert "r, line 1: no list has the id '0'" in result.err


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["u1 a", "v2 b"], "a, line 3: the id 'u2' is not in r, whose ids are like 'v2'"),
        (["u3 a", "u3 b"], "r, line 2: the id 'u3' is repeated"),
        (["the cat"], "a, line 3: r has no line for this list"),
        (["the cat", "", "a dog"], "r, line 3: there are more lines than lists"),
    ],
)
def test_references_that_do_not_match_are_named(refused, lines, message):
    error = refused("rescore", write("a", LISTS), "--reference", write("r", lines), "-o", "out")
    assert error.startswith(message) and not Path("out").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [("text", "a b\nc\n"), ("kaldi", "u_1 a b\n1 c\n"), ("trn", "a b (u_1)\nc (1)\n")],
)
def test_the_winners_alone(cli, name, text):
    lists = '{"id": "u 1", "candidates": ["a\\nb"]}\n{"candidates": ["c"]}'
    assert cli("rescore", "--output-format", name, stdin=lists).out == text


def test_a_format_that_goes_one_way_says_so(refused):
    assert "only read" in refused("rescore", write("a", LISTS), "--output-format", "csv")
    assert "only written" in refused("rescore", "a", "--format", "trn")


def test_a_table_is_ordered_by_its_score_and_a_loss_is_negated():
    item = first(write("a", ["id,text,score,nll", "1,b,-2,5", "1,a,-1,4"]))
    assert [c.scores for c in item.candidates] == [
        {"first_pass": -1, "nll": -4},
        {"first_pass": -2, "nll": -5},
    ]


def test_a_manifest_with_ids_is_matched_by_them():
    write("r", ['{ "id": "u2", "text": "y"}', '{ "id": "u1", "text": "x"}'])
    assert first(write("a", LISTS), references="r").references == ["x"]


@pytest.mark.parametrize("lines", [["2024 was good"], ["yes (Applause)"], ["0 4 1", "7 7"]])
def test_text_is_not_taken_for_ids(lines):
    assert [texts[0][0] for _, texts in read(write("a", lines), write("b", lines))] == lines


def test_systems_go_by_the_part_of_their_names_that_differs():
    paths = [write(f"dev.{name}.txt", ["rec-1 x", "rec-2 y"]) for name in ("a", "b")]
    item = first(paths)
    assert (item.fields["id"], [c.fields["system"] for c in item.candidates]) == (
        "rec-1",
        ["a", "b"],
    )


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([f"{n} ||| text {n} ||| f=1 ||| -1" for n in (1, 2, 5)], "\ntext 1\ntext 2\n\n\ntext 5\n"),
        ([json.dumps({"id": n, "candidates": ["a"]}) for n in (1, 3)], "a\n\na\n"),
        ([json.dumps({"id": n, "candidates": ["a"]}) for n in (70, 90, 3)], "a\na\na\n"),
    ],
    ids=["moses", "from 1", "no line numbers"],
)
def test_lines_of_text_stay_in_step_with_ids_that_skip(cli, lines, expected):
    assert cli("rescore", write("a", lines), "--output-format", "text").out == expected


@pytest.mark.parametrize("is_pipe", [False, True])
def test_a_feature_of_moses_that_starts_late_is_kept(cli, is_pipe):
    early = [f"{n} ||| {'a ' * 200}||| d: 1 ||| -1" for n in range(3_000)]
    path = Path(write("a", [*early, "3000 ||| b ||| d: 1 late= 2 3 ||| -1"]))
    assert path.stat().st_size > 1 << 20
    out = cli("rescore", "-m", "none", "-" if is_pipe else path, stdin=path.read_text()).out
    features = json.loads(out.splitlines()[-1])["candidates"][0]["features"]
    assert (features["score:late_0"], features["score:late_1"]) == (2, 3)
