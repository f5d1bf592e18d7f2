"""The page of `rescorer measure`, in a browser."""

import random
from pathlib import Path

import pytest

from samples import write


@pytest.fixture
def opened(cli, browser):
    def page_of(*arguments, width=1280):
        cli("measure", *arguments, "--reference", "ref", "-o", "report.html")
        page = browser.new_page(viewport={"width": width, "height": 800})
        page.goto(Path("report.html").resolve().as_uri())
        return page

    return page_of


@pytest.fixture
def systems():
    write("ref", ["u1 call oslo now", "u2 it is right", "u3 the cat sat on the mat", "u4 yes"])
    write("first", ["u1 call rome now", "u2 it is right", "u3 a cat sad on the hat", "u4 yes"])
    write("second", ["u1 call oslo now", "u2 it is right", "u3 a cat sad on the hat", "u4 no"])
    write("names", ["Oslo", "Rome"])
    return "first", "second", "--words", "names"


def ids(page):
    return page.locator("dt:visible").all_inner_texts()


def test_the_worst_come_first_and_the_order_can_be_changed(opened, systems):
    page = opened(*systems)
    assert ids(page) == ["u3", "u4", "u1"]
    assert page.locator("dt + dd span").all_inner_texts()[2:4] == [
        "A 0 errors, 0%",
        "B 1 error, 100%",
    ]
    for order, expected in {
        "Highest error rate": ["u4", "u3", "u1"],
        "Largest gap between systems": ["u4", "u1"],
        "Most errors in first": ["u3", "u1"],
        "As in the reference": ["u1", "u3", "u4"],
    }.items():
        page.select_option("select", label=order)
        assert ids(page) == expected


def test_the_systems_stand_side_by_side_where_they_differ(opened, systems):
    page = opened(*systems)
    places = [text.split() for text in page.locator(".place").all_inner_texts()]
    assert places[0] == ["the", "AB", "a"] and places[-1] == ["oslo", "A", "rome", "B", "oslo"]
    assert page.locator(".place").last.locator("ins").all_inner_texts() == ["rome"]


def test_it_names_the_reference_the_normalisation_and_the_wrong_names(opened, systems):
    page = opened(*systems, "--normalise", "whisper")
    assert "Reference: ref\n\nNormalisation: whisper" in page.inner_text("body")
    names = page.locator("details", has_text="missed or false in first")
    names.locator("summary").click()
    rows = [row.split() for row in names.locator("tr").all_inner_texts()[1:]]
    assert rows == [["Oslo", "1", "1", "0"], ["Rome", "0", "0", "1"]]


@pytest.mark.parametrize("width", [390, 1280])
def test_no_figure_is_cut_off(opened, width):
    rng = random.Random(0)
    words = ["oslo", "a" * 70, "telecommunications", "the"]
    files = [f"the-transcript-of-the-recogniser-number-{n}-with-its-large-model" for n in range(5)]
    for name in ("ref", *files):
        write(name, [f"speaker{n % 2}_{n} {' '.join(rng.choices(words, k=9))}" for n in range(10)])
    write("names", words)
    page = opened(*files, "--words", "names", width=width)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    overflows = "(cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth + 1).length"
    assert page.locator("td, .place").evaluate_all(overflows) == 0


def test_a_long_recording_shows_its_worst_stretches(opened):
    words = [f"w{n}" for n in range(10_000)]
    heard = ["x1" if n % 25 == 7 or 5_000 <= n < 5_020 else word for n, word in enumerate(words)]
    write("ref", [f"call_1 {' '.join(words)}"])
    write("hyp", [f"call_1 {' '.join(heard)}"])
    page = opened("hyp")
    assert "Stretches with errors: 400" in page.inner_text("body")
    assert (len(ids(page)), ids(page)[0]) == (200, "call_1, from word 5,001")
    assert len(ids(opened("hyp", "--alignments"))) == 400


def test_chinese_goes_by_character_and_english_by_word(opened):
    write("ref", ["这个 project 的 deadline 是星期五"])
    write("hyp", ["这个project的headline是星期六"])
    page = opened("hyp", "--metric", "wer")
    assert page.locator("dd ins").all_inner_texts() == ["headline", "六"]
