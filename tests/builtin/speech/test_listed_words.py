"""A listed name is found as it is spoken and written as it is listed, and other words stay."""

import pytest

import rescorer
from rescorer_plugins.speech.listed_words import ListedSpellings, PhraseCounter
from speech_samples import LETTERS, frames_of, said

NAMES = ["IT", "US", ".NET", "C++", "C#", "A*", "AT&T", "Node.js", "NASA", "IBM", "US Open"]


@pytest.mark.parametrize("model", ["en", "none"])
@pytest.mark.parametrize(
    "text", ["it is good for us", "net income rose", "plan c is a plan", "let us open it"]
)
def test_ordinary_words_are_neither_boosted_nor_rewritten(en, model, text):
    best = rescorer.decode(said(text), LETTERS, model, words=NAMES)[0]
    assert (best.text, best.scores["boost"]) == (text if model == "en" else text.upper(), 0)


@pytest.mark.parametrize(
    ("heard", "written"),
    [
        ("i write c plus plus and c sharp", "i write C++ and C#"),
        ("dot net or a star", ".NET or A*"),
        ("the u s needs i t", "the US needs IT"),
        ("the u s open", "the US Open"),
        ("a t and t or at and t", "AT&T or AT&T"),
        ("node js or node dot js", "Node.js or Node.js"),
        ("nasa and i b m", "NASA and IBM"),
    ],
)
def test_marks_and_acronyms_are_spoken(en, heard, written):
    best = rescorer.decode(said(heard), LETTERS, words=NAMES)[0]
    assert best.text == written and best.scores["boost"] > 0


@pytest.mark.parametrize(
    ("name", "heard", "written"),
    [
        ("C++", "in (c++), then", "in (C++), then"),
        ("c#", "in c sharp.", "in c#."),
        (".NET", "in (.net) or net", "in (.NET) or net"),
        ("Yahoo!", "ask yahoo!)", "ask Yahoo!)"),
        ("zorvik", "Zorvik came", "Zorvik came"),
        ("NEW YORK", "in new york", "in NEW YORK"),
        ("TeamViewer", "our team. Viewer one", "our team. Viewer one"),
    ],
)
def test_labels_with_capitals_and_marks(en, name, heard, written):
    labels = ["<pad>", *sorted({*heard, *"Aabcdefghijklmnopqrstuvwxyz"})]
    assert rescorer.decode(frames_of(heard, labels), labels, words=[name])[0].text == written


def test_a_language_without_a_default_model_takes_its_common_words_from_the_given_one():
    model = rescorer.train(["es ist gut"])
    assert ListedSpellings(["ES", "ZDF"], "de", model).spoken == (("E S",), ("ZDF", "Z D F"))


def test_a_count_tells_a_name_from_the_word_without_its_marks():
    counts = PhraseCounter(["C#", ".NET"])("Plan C is net gain: C#, or c sharp, on .NET.")
    assert counts == {"C#": 2, ".NET": 1}
