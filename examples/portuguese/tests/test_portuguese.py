import rescorer
from rescorer.testing import check_language


def test_the_contract():
    check_language("pt")


def test_a_text_in_two_languages():
    text = "Take teh bus to the station. O trem já saiu da estacao."
    assert rescorer.correct(text).text == "Take the bus to the station. O trem já saiu da estação."
