"""The page that `trends` writes, in Chromium."""

from itertools import combinations
from pathlib import Path

import pytest
from playwright.sync_api import expect

from samples import write_lists

START = "the government of the united states"
FILLERS = "has is was will may can must".split()
YEARS = [*range(1900, 1930), 1940, *range(1950, 1990)]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def chart(cli, browser):
    """Opens the chart of a corpus with a hundred words a year, and with two gaps."""
    page, problems = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: problems.append(error))
    phrases = "".join(f"{START} {filler}. " for filler in FILLERS)
    texts = {year: phrases + "war " * (year % 10) + "so " * (51 - year % 10) for year in YEARS}
    write_lists("a.jsonl", [{"year": year, "text": text} for year, text in texts.items()])

    def opened(*arguments, width=1280):
        cli("trends", *arguments, "--corpus", "a.jsonl", "-o", "chart.html")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(Path("chart.html").absolute().as_uri())
        return page

    yield opened
    assert problems == [] and not page.locator("img").count()
    page.close()


def test_a_years_plotted_value_is_in_the_table_and_the_legend(chart):
    page = chart("war", "--smoothing", 1)
    expect(page.locator("h2")).to_contain_text("Per million words, averaged over 3 years")
    row = page.locator("tbody tr", has_text="1909")
    expect(row.locator("td")).to_have_text(["56,666.67 (9)", "100"])
    frame = page.locator(".frame:visible").bounding_box()
    page.mouse.move(across := frame["x"] + frame["width"] * 9 / 89, frame["y"] + 100)
    assert page.locator(".wide .cursor").bounding_box()["x"] == pytest.approx(across, abs=6)
    expect(page.locator("#chosen")).to_have_text("1909")
    expect(page.locator(".value")).to_have_text("56,666.67 (9)")
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".value")).to_have_text("80,000.00 (8)")


def test_long_phrases_keep_what_tells_them_apart(chart):
    page, fillers = chart(f"{START} *", MARKUP), sorted(FILLERS)
    expect(page.locator(".label:visible")).to_have_text([*(f"… {w}" for w in fillers), MARKUP])
    expect(page.locator(".legend bdi")).to_have_text([*(f"{START} {w}" for w in fillers), MARKUP])
    boxes = [label.bounding_box() for label in page.locator(".point:visible").all()]
    assert all(abs(a["y"] - b["y"]) > 0.9 * a["height"] for a, b in combinations(boxes, 2))
    page.locator(".legend li").first.focus()
    expect(page.locator(".wide .trace:not(.dim) title")).to_have_text([f"{START} can"])


def test_no_line_crosses_a_year_with_no_text(chart):
    page = chart("war")
    lines = page.locator(".wide polyline")
    assert lines.evaluate_all("lines => lines.map(line => line.points.length)") == [30, 40]
    lone = page.locator(".wide .trace circle").first
    first, second, dot = (each.bounding_box() for each in [*lines.all(), lone])
    assert first["x"] + first["width"] < dot["x"] < second["x"]


def test_on_a_phone_the_axes_and_the_headings_stay_in_sight(chart):
    page = chart(f"{START} *", "war", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".chart:visible")).to_have_count(1)
    for part in page.locator(".narrow").locator(".frame, .x-tick, .y-tick, .point").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    page.locator("td").last.scroll_into_view_if_needed()
    page.locator(".scroll").scroll_into_view_if_needed()
    expect(page.locator("tbody td").first).not_to_be_in_viewport()
    for heading in (page.locator("thead th").last, page.locator("tbody th").last):
        expect(heading).to_be_in_viewport(ratio=0.9)
