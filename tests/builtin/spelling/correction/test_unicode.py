"""No character, however odd, stops a text from being corrected or checked."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rescorer

INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u202e\u2060\ufeff\U000e0041"
ODD = INVISIBLE + "\0\x1c\x85\xa0\u02bc\u0301\u0345\u2028\u3164\ufe0f\uffff\ud800İßŉǅﬁ²ⅷ🙂的"
PIECES = ["teh", "The", "RECIEVE", "a", "the", "teachers", "s", *"   \n.,'’`-/", "\n\n"]
texts = st.lists(
    st.sampled_from(PIECES) | st.sampled_from(ODD) | st.text(st.characters(), max_size=2),
    max_size=16,
).map("".join)


@pytest.mark.parametrize("mark", INVISIBLE, ids=ascii)
def test_an_invisible_character_is_kept_and_hides_no_typo(mark):
    text = f"{mark}Hello {mark} world.{mark} I {mark}recieve{mark} a beauti{mark}ful card. {mark}"
    assert rescorer.correct(text).text == text.replace("recieve", "receive")
    assert [finding.original for finding in rescorer.check(text)] == ["recieve"]
    assert rescorer.correct(mark).text == mark


@settings(max_examples=150)
@given(texts)
def test_any_text_is_corrected_and_checked(text):
    result = rescorer.correct(text)
    for found in (*result.edits, *result.suggestions, *rescorer.check(text, doubtful=True)):
        assert text[found.start : found.end] == found.original != ""
    assert result.edits or result.text == text
