import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.registry import registry

TRICKY = "aZ19 '’ʼ.,-_<>/s\t\néΣİß今の\u0301\u00ad\u200d\u00a0🙂"


def tokenizer(name):
    return registry().create("tokenizer", name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Well,  I can’t—go!", "well i can't go"),
        ("'Tis the dogs' well-known bone", "tis the dogs well known bone"),
        ("Cafe\u0301 CAFÉ", "café café"),
        ("3.14, 1,000 and B52.", "3.14 1,000 and b52"),
        ("co\u00adoperate", "cooperate"),
        ("हिन्दी Привет", "हिन्दी привет"),
        ("今天GPU", "今 天 gpu"),
        ("<s> a <UNK> </s>", "<s> a <unk> </s>"),
    ],
)
def test_words(text, expected):
    assert [token.text for token in tokenizer("words").tokenize(text)] == expected.split()


def test_offsets_are_code_points_of_the_original():
    assert tokenizer("words").tokenize("🙂 Cafe\u0301!") == [("café", 2, 7)]
    assert tokenizer("whitespace").tokenize(" A\u00a0b,\tc") == [("A\u00a0b,", 1, 5), ("c", 6, 7)]


@pytest.mark.parametrize("name", ["words", "whitespace"])
@settings(max_examples=500)
@given(text=st.text(TRICKY, max_size=12) | st.text("aZ19 '.,-", max_size=12) | st.text())
def test_the_fast_form_has_the_same_tokens(name, text):
    [spaced] = tokenizer(name).spaced([text])
    assert spaced.encode().split() == [t.text.encode() for t in tokenizer(name).tokenize(text)]
