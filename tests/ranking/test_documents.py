import json
from itertools import count, islice
from pathlib import Path

import pytest

import rescorer
from rescorer.ranking.batching import list_batches
from rescorer.ranking.inputs.lists import read_lists
from samples import scored, write, write_lists

NAMED = scored("we met quilter", ("we met quilter", -1))
DOUBTFUL = scored("then quilter left", ("then kilter left", -4), ("then quilter left", -4.1))
WEIGHTS = {"margin": 1, "document:words": 1}


def in_documents(*pairs):
    return [record | {"document": document} for document, record in pairs]


def features(records, model, **options):
    ranked = rescorer.rescore(records, model, **options)
    return [[c.features for c in sorted(x.candidates, key=lambda c: c.position)] for x in ranked]


@pytest.mark.parametrize(
    ("records", "winner"),
    [
        (in_documents(("a", DOUBTFUL), ("a", NAMED)), "quilter"),
        (in_documents(("a", DOUBTFUL), ("b", NAMED)), "kilter"),
        (in_documents(("a", DOUBTFUL), ("b", NAMED), ("a", NAMED)), "kilter"),
        (in_documents((0, DOUBTFUL), (0, NAMED)), "quilter"),
        (in_documents(("a", DOUBTFUL), (None, NAMED)), "kilter"),
    ],
)
def test_a_name_from_the_same_run_of_lists_wins(en, records, winner):
    assert winner in next(rescorer.rescore(records, en, weights=WEIGHTS)).candidates[0].text.split()


def test_the_features_count_only_the_other_lists(tiny):
    first, other = scored(None, ("red fox", 0)), scored(None, ("red fox", 0), ("red hen", 0))
    [[own], _] = features(in_documents(("a", first), ("a", other)), tiny)
    # The other list has `<s> red` in both of its candidates, and `red fox` in one.
    assert own["document:pairs"] == 1.5 and own["document:words"] > 0
    [[alone]] = features(in_documents(("a", first)), tiny)
    assert alone["document:pairs"] == alone["document:words"] == 0


def test_references_are_never_context(en):
    records = in_documents(("a", NAMED), ("a", DOUBTFUL))
    assert features(records, en) == features([r | {"reference": "kilter"} for r in records], en)


def test_empty_texts_and_lists_without_documents(tiny):
    [[empty]] = features(in_documents(("a", scored(None, ("", 0)))), tiny)
    assert empty["document:words"] == 0
    assert "document:words" not in features([NAMED], tiny)[0][0]
    assert "document:words" not in features(in_documents(("a", NAMED)), "none")[0][0]


def test_documents_that_start_late_get_a_note(cli):
    lists = write_lists("a.jsonl", [NAMED, *in_documents(("a", NAMED))])
    assert 'first list has no "document"' in cli("rescore", lists).err


@pytest.mark.parametrize(
    ("id", "document"),
    [
        ("116-288045-0003", "116-288045"),
        ("1034-1211-2000", "1034-1211"),
        ("sw02001-A_000098-001156", "sw02001-A"),
        ("AMI_ES2011a_H00_FEE041_0003427_0003714", "AMI_ES2011a_H00_FEE041"),
        ("AaronHuey_2010X-0001606-0002345", "AaronHuey_2010X"),
    ],
)
def test_the_document_of_an_id(id, document):
    [item] = read_lists([NAMED | {"id": id}], documents_from_ids=True).lists()
    assert item.document == item.fields["document"] == document


def test_an_id_that_names_no_document(refused):
    lists = write_lists("a.jsonl", [NAMED | {"id": "a-1"}, NAMED | {"id": "011c0201"}])
    error = refused("rescore", lists, "--documents-from-ids")
    assert error.startswith("a.jsonl, line 2: the id") and "talk1-0007" in error


def test_a_services_result_is_one_document():
    def response(*texts):
        return json.dumps({"results": [{"alternatives": [{"transcript": t}]} for t in texts]})

    files = [write(name, [response("a", "b"), response("c", "d")]) for name in ("a.json", "b.json")]
    documents = [item.document for item in read_lists(files).lists()]
    assert documents[::2] == documents[1::2] and len({*documents}) == 4


def test_parts_of_a_file_do_not_divide_a_document(tiny, monkeypatch):
    records = in_documents(*((n // 7, [NAMED, DOUBTFUL][n % 2]) for n in range(60)))
    lists = write_lists("a.jsonl", records)
    rescorer.rescore(lists, tiny, recombine=True).write("whole")
    monkeypatch.setattr("rescorer.io.lines._CHUNK_BYTES", 500)
    monkeypatch.setattr("rescorer.ranking.batching.BATCH_CANDIDATES", 5)
    rescorer.rescore(lists, tiny, recombine=True).write("parts")
    assert Path("parts").read_text() == Path("whole").read_text()


def test_an_endless_document_is_cut_into_pieces():
    endless = read_lists(NAMED | {"document": "a"} for _ in count()).lists()
    assert [len(batch) for batch in islice(list_batches(endless), 2)] == [500, 500]


def test_weights_for_documents_need_documents(en):
    with pytest.raises(rescorer.RescorerError, match=r"tuned on documents.*--documents-from-ids"):
        next(rescorer.rescore([NAMED], en, weights=WEIGHTS))
