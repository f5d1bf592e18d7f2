"""Putting misheard names in, by their sound."""

import random
from functools import cache

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import rescorer
from rescorer.plugins.languages import find_language
from rescorer.plugins.loading import load_model
from rescorer.text.spacing import joined, words_or_characters
from rescorer.transcripts.words import Edit, Word, with_edits
from rescorer_plugins.speech.revising import name_search
from rescorer_plugins.speech.revising.name_labels import NO_DIFFERENCE, RIGHT, WRONG, Labeller
from rescorer_plugins.speech.revising.names import WEIGHTS, NameFinder, chosen, fitted_to_labels
from rescorer_plugins.speech.revising.sounds import near_pairs

NAMES = tuple(
    """TeamViewer|Maureen Mulholland|Will|Apple|Academy|Ev|Kubernetes|PyTorch|Siobhan O'Connor|AT&T
    |3M|Q4|ChatGPT|.NET|IT|metformin|Catherine Smith|Harlowe|Bank Of Ireland|Acme Steel|Tenn
    """.replace("\n    ", "").split("|")
)
MISHEARD = [
    ("We use team viewer and teamviewer daily.", "We use TeamViewer and TeamViewer daily."),
    ("Thanks to maureen mulholland, our host.", "Thanks to Maureen Mulholland, our host."),
    ("I spoke to (Maureen Mull Holland).", "I spoke to (Maureen Mulholland)."),
    ("Ms. Mulhollund agreed.", "Ms. Mulholland agreed."),
    ("We run cooper netties in production.", "We run Kubernetes in production."),
    ('It is written in "pie torch".', 'It is written in "PyTorch".'),
    ("Ask Shivon Oconnor about it", "Ask Siobhan O'Connor about it"),
    ("Call Katherine Smyth", "Call Catherine Smith"),
    ("Harlow's sales rose.", "Harlowe's sales rose."),
    ("sales at a t and t and three m rose in q four", "sales at AT&T and 3M rose in Q4"),
    ("we asked chat g p t", "we asked ChatGPT"),
    ("Met foreman helps. Take met foreman.", "Metformin helps. Take metformin."),
]
RIGHT_ALREADY = [
    "I will eat an apple at the academy.",
    "The EV market and the Bank of Ireland",
    "Ask the team. Viewer two is off.",
    "it is on the net and it works",
    "We met John Smith at Acme Foods",
    "a Kubernetes-based service for 10 users",
    "... -- 🙂 ™",
]


@cache
def finder(names=NAMES, code="en", model="en"):
    return NameFinder(names, find_language(code), model and load_model(model))


def words_of(text):
    return [*map(Word, words_or_characters(text))]


def revised(words, found, weights=WEIGHTS):
    words = words_of(words) if isinstance(words, str) else words
    [proposals] = found.proposals([words])
    edits = [edit for edit, _ in chosen(proposals, weights)]
    return joined([word.text for word in with_edits(words, edits)])


@pytest.mark.parametrize("model", ["en", None])
@pytest.mark.parametrize(("heard", "said"), MISHEARD)
def test_a_misheard_name_gets_its_listed_spelling_and_then_stays(heard, said, model):
    assert revised(heard, finder(model=model)) == said
    assert revised(said, finder(model=model)) == said


@pytest.mark.parametrize("model", ["en", None])
@pytest.mark.parametrize("text", RIGHT_ALREADY)
def test_other_words_are_left_alone(text, model):
    assert revised(text, finder(model=model)) == text


@pytest.mark.parametrize(
    ("heard", "said"),
    [
        ("今天请章小玮来发言。", "今天请张小伟来发言。"),
        ("我们请李响介绍一下。", "我们请李想介绍一下。"),
        ("请善田芳讲一段", "请单田芳讲一段"),  # A surname has the rarer reading of its character.
        ("我们用 team viewer 开会", "我们用 TeamViewer 开会"),
        ("我的理想是当老师。", "我的理想是当老师。"),
        ("张小飞今天没来。", "张小飞今天没来。"),
    ],
)
def test_chinese_names_are_found_by_their_pinyin(heard, said):
    pytest.importorskip("pypinyin", reason="the extra zh is not installed")
    assert revised(heard, finder(("张小伟", "李想", "单田芳", "TeamViewer"), "zh", None)) == said


def test_a_language_without_pronunciations_goes_by_letters():
    found = finder(("Wuppertal", "Kowalski", "Klein", "Fischer"), "de", None)
    assert revised("Herr Kowalsky aus Wupertal.", found) == "Herr Kowalski aus Wuppertal."
    assert revised("Der Fisch ist klein.", found) == "Der Fisch ist klein."


def test_a_small_model_does_not_make_ordinary_words_look_misheard():
    small = NameFinder(["Tymme"], find_language("en"), rescorer.train(["the cat sat"] * 3))
    assert revised("we have no time today", small) == "we have no time today"


def test_a_name_stays_within_one_speaker_and_one_recording():
    team, viewer = Word("team", speaker="A"), Word("viewer", speaker="B")
    assert revised([team, viewer], finder()) == "team viewer"
    assert [each.edits for each in finder().proposals([[team], [], [Word("viewer")]])] == [[]] * 3
    [proposals] = finder().proposals([[team, viewer._replace(speaker="A")]])
    assert proposals.edits == [Edit(0, 2, [Word("TeamViewer", speaker="A")])]


def test_nothing_is_proposed_without_names_or_words():
    assert finder().proposals([]) == []
    assert revised("", finder()) == ""
    assert revised("team viewer", finder(())) == "team viewer"


def probability(words):
    [proposals] = finder().proposals([words])
    return chosen(proposals, WEIGHTS)[0][1]


def test_the_recogniser_s_doubt_and_the_name_elsewhere_are_evidence():
    sure, unsure = (probability([Word("Harlow", confidence=each)]) for each in (0.99, 0.3))
    assert sure < probability(words_of("Harlow")) < unsure
    assert probability(words_of("Harlow and Harlowe")) > probability(words_of("Harlow and Smith"))


def test_recordings_and_blocks_do_not_affect_each_other(monkeypatch):
    recordings = [words_of(heard) for heard, _ in MISHEARD]
    alone = [finder().proposals([words])[0] for words in recordings]
    monkeypatch.setattr(name_search, "_BLOCK_WORDS", 7)
    for together, expected in zip(finder().proposals(recordings), alone, strict=True):
        assert together.edits == expected.edits
        np.testing.assert_allclose(together.features, expected.features)


def test_near_pairs_has_each_close_pair_that_starts_or_ends_alike():
    draw = random.Random(0)
    heard, wanted = (
        np.array(["".join(draw.choices("abc", k=draw.randint(3, 7))) for _ in range(80)], object)
        for _ in range(2)
    )
    found = {*zip(*near_pairs(heard, wanted), strict=True)}
    distances = {
        (i, j): Levenshtein.distance(a, b)
        for i, a in enumerate(heard)
        for j, b in enumerate(wanted)
    }
    assert {pair for pair, distance in distances.items() if distance <= 1} <= found
    assert max(distances[pair] for pair in found) == 2


def test_an_edit_is_right_where_the_reference_has_its_name():
    words = words_of("ask harlow if harlow town has harlowe")
    edits = [Edit(n, n + 1, [Word("Harlowe")]) for n in (1, 3, 6)]
    labels = Labeller(str.lower).labels(words, edits, "Ask Harlowe if Harlow town has Harlowe")
    assert labels.tolist() == [RIGHT, WRONG, NO_DIFFERENCE]


def test_tuning_follows_many_references_and_hardly_moves_for_one():
    text = "we drove to Harlow today"
    (proposals,) = finder().proposals([words_of(text)])
    example = proposals, Labeller(str.lower).labels(words_of(text), proposals.edits, text)
    assert fitted_to_labels([], WEIGHTS, 10) == WEIGHTS
    assert "Harlowe" in revised(text, finder(), fitted_to_labels([example], WEIGHTS, 100))
    assert revised(text, finder(), fitted_to_labels([example] * 200, WEIGHTS, 100)) == text


@pytest.mark.parametrize(
    ("word", "sounds"),
    [
        ("read", ["rɛd", "rid"]),
        ("zorphile", ["zɔrfaɪl"]),
        ("glassfrog", ["glæsfrɑg"]),
        ("XQZ", ["ɛkskjuzi"]),
    ],
)
def test_english_is_read_by_dictionary_by_rule_as_a_compound_or_by_letter(word, sounds):
    assert find_language("en").pronunciations(word) == sounds
