"""The page in a real browser, and users' text in each kind of output."""

import csv
import json

import pytest
import yaml
from playwright.sync_api import expect

import rescorer
from samples import EXAMPLES

MARKUP = "=1+1 </script><img src=x onerror=alert(1)> \\input{x} 5% & a_b"
NAME = "=<b>own</b>"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    right = "please put the kettle on"
    item = {"reference": right, "candidates": [MARKUP, right]}
    (folder / "lists.jsonl").write_text(json.dumps(item))
    models = {NAME: {"train": str(EXAMPLES / "everyday.txt"), "order": [1, 2, 3]}, "en": "en"}
    tasks = {
        "asr": {"tune": str(EXAMPLES / "dev.jsonl"), "test": str(EXAMPLES / "nbest.jsonl")},
        "<i>marked</i>": {"app": "translation", "test": "lists.jsonl"},
    }
    config = {"models": models, "tasks": tasks, "texts": {"t": str(EXAMPLES / "sentences.txt")}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    rescorer.evaluate(folder / "config.yaml", folder)
    return folder


@pytest.fixture
def page(browser, folder):
    page, faults, requests = browser.new_page(offline=True), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address := (folder / "report.html").as_uri())
    yield page
    page.close()
    assert (faults, requests) == ([], [address])


def test_a_heading_sorts_the_table(page):
    for descending in (False, True):
        page.get_by_role("button", name="asr WER").click()
        cells = page.locator("#results td:nth-child(2)").all()
        numbers = [float(cell.get_attribute("data-number")) for cell in cells]
        assert len(numbers) == 6
        assert numbers == sorted(numbers, reverse=descending)


def test_the_plots_are_drawn_and_the_chosen_model_is_shown(page):
    task = page.locator("#task-0")
    expect(task.locator("div.scatter .point")).to_have_count(4)
    expect(task.locator(".curve .js-line")).to_have_count(4)
    task.locator("[name=model]").select_option(f"{NAME} order=1")
    expect(task.locator("[data-model]:visible h3")).to_have_text(f"{NAME} order=1")
    example = task.locator(".fixed:visible details").first
    example.locator("summary").click()
    expect(example).to_contain_text("lm:model")
    expect(example.locator("ins, del").first).to_be_visible()


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= 390")
    expect(page.locator("h1")).to_be_in_viewport()


def test_markup_stays_text_in_the_page(page):
    expect(page.locator("#task-1 h2")).to_have_text("<i>marked</i>")
    expect(page.locator("#task-1 .fixed:visible del")).to_have_text(MARKUP)
    page.locator("#task-0 div.scatter .point").first.hover(force=True)
    expect(page.locator("#task-0 .hovertext")).to_contain_text(NAME)
    assert page.locator("img, i").count() == 0


def test_markup_stays_text_in_the_tables(folder):
    def rows(name):
        return [*csv.DictReader((folder / name).read_text().splitlines())]

    assert rows("examples.csv")[-1]["Before"] == f"'{MARKUP}"
    assert rows("results.csv")[1]["Model"] == f"'{NAME} order=1"
    assert r"\textbackslash{}input\{x\} 5\% \& a\_b" in (folder / "examples.tex").read_text()
    assert r"\</script\>\<img" in (folder / "examples.md").read_text()
