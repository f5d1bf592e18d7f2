"""The server's page in Chromium, and its underlines and undo in Firefox too."""

import json
import socket
import time
import warnings

import pytest
from playwright.sync_api import expect

from samples import program, serving

TEXT = "🙂 <img src=x> Is their a bus to teh station? My freind knows."
FIXED = "🙂 <img src=x> Is there a bus to the station? My friend knows."
LONG = "Take teh bus to the station, and then walk\tto the office of my freind.\n\n" * 25
GERMAN = "Wir haben Ihre Nachricht erhalten und werden uns morgen bei Ihnen melden."
# This finds the middle of an underline. A click there must fall on the same word of the text area.
MIDDLE = """
const mark = document.querySelectorAll("#underlines mark")[arguments[0]];
mark.scrollIntoView({ block: "center" });
const { x, y, width, height } = mark.getBoundingClientRect();
return [Math.round(x + width / 2), Math.round(y + height / 2)];
"""
# This says whether a click on the middle of one element would reach another.
IS_ON_TOP = """([selector, owner]) => {
  const { x, y, width, height } = document.querySelector(selector).getBoundingClientRect();
  return Boolean(document.elementFromPoint(x + width / 2, y + height / 2)?.closest(owner));
}"""


@pytest.fixture(scope="module")
def address(en):
    with serving() as client:
        yield str(client.base_url)


class Page:
    def __init__(self, page):
        self.page, self.editor = page, page.get_by_label("Check spelling")
        self.marks, self.status = page.locator("#underlines mark"), page.locator("#check-status")
        self.fixes = page.get_by_role("dialog")

    def checked(self, text):
        self.editor.fill(text)
        expect(self.status).to_contain_text("Checked.", timeout=60_000)

    def click_word(self, number):
        self.page.mouse.click(*self.page.evaluate(f"function () {{{MIDDLE}}}", number))

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def caret(self):
        return self.editor.evaluate("field => field.selectionStart")


@pytest.fixture
def ui(address, browser):
    page, problems = browser.new_context().new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.goto(address)
    yield Page(page)
    assert page.locator("img, b").count() == 0 and problems == []
    page.context.close()


def test_the_text_outlasts_a_reload_and_is_checked_after_back(ui, address):
    ui.checked(TEXT)
    ui.page.reload()
    expect(ui.editor).to_have_value(TEXT)
    ui.page.goto(f"{address}/health")
    ui.page.go_back()
    expect(ui.marks).to_have_text(["their", "teh", "freind"])


def test_each_tab_keeps_its_own_text_and_nothing_outlasts_it(ui, address):
    ui.page.evaluate("localStorage.setItem('text', 'Left behind.')")
    other = Page(ui.page.context.new_page())
    other.page.goto(address)
    expect(other.editor).to_have_value("Left behind.")
    ui.checked(TEXT)
    other.checked("Take teh bus.")
    other.click_word(0)
    other.button("Ignore everywhere").click()
    ui.page.reload()
    expect(ui.marks).to_have_text(["their", "teh", "freind"])
    assert ui.page.context.storage_state() == {"cookies": [], "origins": []}


def test_a_text_that_cannot_be_stored_is_not_left_without_a_warning(ui):
    is_warning = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    ui.editor.fill(TEXT)
    assert not ui.page.evaluate(is_warning)
    ui.page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error(); }; }")
    ui.editor.fill(FIXED)
    assert ui.page.evaluate(is_warning)


def test_a_failure_of_the_server_is_told_as_it_is(ui):
    for status, message in {
        500: "The server failed on this text (status 500)",
        503: "The server is not available (status 503)",
        403: "The server refused this text (status 403)",
        200: "The server's answer cannot be read",
    }.items():
        ui.page.route("**/correct", lambda route, _, s=status: route.fulfill(status=s, body="No"))
        ui.editor.fill(f"{TEXT} {status}")
        expect(ui.status).to_contain_text(f"Not checked. {message}")
    ui.page.unroute("**/correct")
    ui.button("Try again").click()
    expect(ui.marks).to_have_count(3)


def test_prose_between_tildes_is_checked_and_what_is_skipped_is_shown(ui):
    ui.checked("One.\n~~~\nTake teh bus.\n~~~\nTwo.")
    expect(ui.marks).to_have_text(["teh"])
    ui.editor.fill("🙂 Run it.\n```\ntake teh bus\n```\n\nOr this::\n\n  teh end\n\nAll is well.")
    expect(ui.page.locator(".skipped")).to_have_text(["take teh bus", "teh end"])
    expect(ui.status).to_contain_text("Partly checked, without 2 shaded lines of code.")
    ui.editor.fill(f"{'All is well. ' * 400}\n\n{GERMAN}")
    expect(ui.status).to_contain_text("Partly checked, without 2% in another language.")


def test_a_stopped_server_is_named_and_tried_again(ui):
    ui.page.route("**/correct", lambda route: route.abort())
    ui.editor.fill(TEXT)
    expect(ui.status).to_contain_text("Not checked. The server does not answer.")
    expect(ui.button("Try again")).to_be_visible()
    ui.page.unroute("**/correct")
    expect(ui.marks).to_have_count(3, timeout=60_000)
    expect(ui.editor).to_have_value(TEXT)


def test_the_status_is_true_and_in_sight(ui):
    ui.checked("All is well.")
    expect(ui.status).to_have_text("Checked. No misspellings.")
    ui.editor.fill(GERMAN)
    expect(ui.status).to_contain_text("does not check the language")
    ui.editor.evaluate(
        """field => { field.value = `${"All is well. ".repeat(40)}\\n`.repeat(400);
        field.dispatchEvent(new Event("input")); }"""
    )
    expect(ui.status).to_contain_text("over 200,000 characters")
    expect(ui.status).to_be_in_viewport()
    ui.page.route("**/correct", lambda route: None)
    ui.editor.fill("All is wel.")
    expect(ui.status).to_have_text("Checking…")


def test_a_double_click_makes_one_fix(ui):
    ui.checked(text := "My freind ate a pear and bought a pair of shoes. Take teh bus.")
    ui.click_word(0)
    ui.button("friend").dblclick()
    expect(ui.editor).to_have_value(text.replace("freind", "friend"))
    assert ui.editor.evaluate("field => field.selectionStart === field.selectionEnd")


def test_a_word_that_is_typed_in_loses_its_fix_at_once(ui):
    ui.checked("My freind went to teh")
    ui.page.route("**/correct", lambda route: None)
    ui.editor.press_sequentially("ran")
    expect(ui.marks).to_have_text(["freind"])
    ui.button("Accept the confident fixes").click()
    expect(ui.editor).to_have_value("My friend went to tehran")


@pytest.mark.parametrize("width", [390, 1280])
def test_the_fixes_are_at_their_word_with_ignore(ui, width):
    ui.page.set_viewport_size({"width": width, "height": 700})
    ui.checked(LONG)
    ui.click_word(49)
    word, fixes = ui.marks.last.bounding_box(), ui.fixes.bounding_box()
    gap = max(fixes["y"] - word["y"] - word["height"], word["y"] - fixes["y"] - fixes["height"])
    assert 0 < gap < 10 and fixes["x"] + fixes["width"] <= width
    assert fixes["x"] - 1 <= word["x"] <= fixes["x"] + fixes["width"]
    ui.button("Ignore everywhere").click()
    ui.page.reload()
    expect(ui.marks).to_have_text(["teh"] * 25)
    ui.page.get_by_text("Ignoring 1 word").click()
    ui.button("Restore freind everywhere").click()
    expect(ui.marks).to_have_count(50)


def test_one_place_is_ignored_through_edits_and_restored_alone(ui):
    ui.checked(line := "My freind asked: is their a bus to teh station?")
    ui.click_word(1)
    ui.button("Ignore here").click()
    ui.button("Accept the confident fixes").click()
    ui.button("Undo").click()
    ui.editor.press("Control+Home")
    ui.page.keyboard.insert_text(f"{line}\n\n")
    ui.page.reload()
    expect(ui.marks).to_have_text(["freind", "their", "teh", "freind", "teh"])
    expect(ui.status).to_contain_text("besides 1 ignored")
    ui.click_word(2)
    ui.button("Ignore everywhere").click()
    ui.page.get_by_text("Ignoring 2 words").click()
    ui.page.get_by_role("button", name="Restore their in").click()
    expect(ui.marks).to_have_text(["freind", "their"] * 2)


@pytest.mark.parametrize("size", [(390, 700), (1280, 400)])
def test_nothing_covers_the_caret_or_the_word_whose_fixes_are_open(ui, size):
    ui.page.set_viewport_size(dict(zip(["width", "height"], size, strict=True)))
    ui.checked(LONG)
    for key in ["Shift+F8"] * 16 + ["F8"] * 17:
        ui.page.keyboard.press(key)
        assert ui.page.evaluate(IS_ON_TOP, ["mark.opened", "#text"])
        assert ui.page.evaluate(IS_ON_TOP, ["#fixes button:focus", "#fixes"])
    ui.page.locator("#frame").evaluate("frame => frame.scrollBy(0, 600)")
    expect(ui.fixes).to_be_hidden()
    ui.editor.press("Control+End")
    for _ in range(24):
        ui.page.keyboard.press("ArrowUp")
        line = LONG.count("\n", 0, place := ui.caret())
        if place < len(LONG) and LONG.startswith("Take", place):
            assert ui.page.evaluate(IS_ON_TOP, [f"mark:nth-child({line + 1})", "#text"])
    ui.editor.press("Control+End")
    ui.page.keyboard.type("\n\n\n\nteh")
    expect(ui.marks).to_have_count(51)
    assert ui.page.evaluate(IS_ON_TOP, ["#underlines mark:last-child", "#text"])


def test_on_a_phone_the_bar_is_small_and_never_moves_the_text(ui):
    ui.page.set_viewport_size({"width": 390, "height": 664})
    box, bar = ui.editor.bounding_box(), ui.page.locator(".bar").first
    ui.editor.fill(f"Take teh bus.\n\n{GERMAN}")
    expect(ui.status).to_contain_text("another language", timeout=60_000)
    assert ui.editor.bounding_box() == box and bar.bounding_box()["height"] < 664 / 6
    ui.page.route("**/correct", lambda route: route.abort())
    ui.editor.press("Space")
    expect(ui.button("Try again")).to_be_visible()
    assert ui.editor.bounding_box() == box and bar.bounding_box()["height"] < 664 / 6


def test_a_click_opens_the_finding_under_it_and_not_its_neighbour(ui):
    fields = {"replacements": [], "level": "likely"}
    found = [{"start": n, "end": n + 1, "original": "我在因该"[n]} | fields for n in (1, 2)]
    answer = {"edits": [], "suggestions": found, "checked_share": 1, "skipped": []}
    ui.page.route("**/correct", lambda route: route.fulfill(json=answer))
    ui.checked("我在因该")
    box = ui.marks.last.bounding_box()
    for x, word in {2: "因", -2: "在", box["width"] + 2: None}.items():
        ui.page.mouse.click(box["x"] + x, box["y"] + box["height"] / 2)
        expect(ui.page.locator("mark.opened")).to_have_text([word] if word else [])


@pytest.mark.parametrize("label", ["Check spelling", "Compare sentences"])
def test_undo_takes_back_a_run_of_typing(ui, label):
    field = ui.page.get_by_label(label)
    field.fill("One.")
    with ui.page.expect_response(lambda response: "Two" in (response.request.post_data or "")):
        field.press_sequentially(" Two")
    field.press_sequentially(" more.")
    for key in ("Backspace", "Backspace", "Home", "A", "B"):
        field.press(key)
    steps = ["ABOne. Two mor", "One. Two mor", "One. Two more.", "One."]
    for key, texts in {"Control+z": steps[1:], "Control+Shift+z": steps[-2::-1]}.items():
        for text in texts:
            field.press(key)
            expect(field).to_have_value(text)


def test_undo_takes_back_what_an_input_method_composed(ui):
    ui.editor.fill("One.")
    session = ui.page.context.new_cdp_session(ui.page)
    for text in ("n", "ni", "ni hao"):
        ends = {"selectionStart": len(text), "selectionEnd": len(text)}
        session.send("Input.imeSetComposition", {"text": text} | ends)
    ui.page.route("**/correct", lambda route: None)
    ui.page.keyboard.insert_text("你好")
    expect(ui.editor).to_have_value("One.你好")
    ui.editor.press("Control+z")
    expect(ui.editor).to_have_value("One.")


def test_accepting_all_is_one_step_and_leaves_the_caret(ui):
    ui.checked(text := "We recieve <b>it</b> &amp;  more.\n" + LONG)
    ui.editor.evaluate("(field, at) => field.setSelectionRange(at, at)", text.index("station"))
    ui.button("Accept the confident fixes").click()
    for typed, meant in {"recieve": "receive", "teh": "the"}.items():
        text = text.replace(typed, meant)
    expect(ui.editor).to_have_value(text := text.replace("freind", "friend"))
    assert ui.caret() == text.index("station")
    ui.editor.press("Control+z")
    ui.page.keyboard.type("X")
    text = "We recieve <b>it</b> &amp;  more.\n" + LONG
    expect(ui.editor).to_have_value(text.replace("station", "Xstation", 1))


def test_the_keyboard_reaches_the_fixes_and_an_answer_takes_no_focus(ui):
    ui.checked(TEXT)
    ui.editor.press("F8")
    expect(ui.button("there")).to_be_focused()
    with ui.page.expect_response("**/correct"):
        ui.page.evaluate("dispatchEvent(new Event('pageshow'))")
    expect(ui.status).to_contain_text("Checked.")
    expect(ui.button("there")).to_be_focused()
    for key in ("Enter", "F8", "Enter", "F8", "Enter"):
        ui.page.keyboard.press(key)
    expect(ui.editor).to_have_value(FIXED)
    expect(ui.editor).to_be_focused()


def test_a_comparison_says_what_is_unfair(ui):
    field, rows = ui.page.get_by_label("Compare sentences"), ui.page.locator("#ranking li")
    field.fill("---\nasdfghjkl\nI ma <b>happy\nI am very happy to be here")
    expect(rows).to_have_count(4, timeout=60_000)
    expect(rows.nth(2)).to_contain_text("Not ranked")
    expect(rows.nth(3)).to_contain_text("Not ranked")
    expect(ui.page.locator("#ranking")).to_contain_text("differ in length")


def test_each_language_is_compared_by_its_own_model(ui):
    pytest.importorskip("snownlp", reason="the extra zh is not installed")
    ui.page.get_by_label("Compare sentences").fill("I ma happy\n我今天非常高兴见到你们\nI am happy")
    groups = ui.page.locator("#ranking > div")
    expect(groups).to_have_count(2, timeout=180_000)
    expect(groups.filter(has_text="the model en.").locator("li").first).to_contain_text(
        "I am happy"
    )
    expect(groups.filter(has_text="the model zh.").locator("li")).to_have_count(1)


@pytest.fixture
def firefox(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Mozilla's driver uses much that is deprecated.
        from marionette_driver.marionette import Marionette

        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        options = {"headless": True, "gecko_log": str(tmp_path / "log"), "startup_timeout": 240}
        driver = Marionette(bin=program("firefox-esr"), port=port, **options)
        driver.start_session()
        yield driver
        driver.quit(in_app=False)


def test_underlines_and_undo_in_firefox(firefox, address):
    def value(expression):
        return firefox.execute_script(f"return {expression}")

    def wait_until(condition):
        for _ in range(600):
            if value(condition):
                return
            time.sleep(0.1)
        pytest.fail(condition)

    firefox.navigate(address)
    field = "document.getElementById('text')"
    value(f"({field}.value = {json.dumps(LONG)}, {field}.dispatchEvent(new Event('input')))")
    wait_until("document.querySelectorAll('#underlines mark').length === 50")
    for width, number, start in ((500, 49, LONG.rindex("freind")), (1280, 48, LONG.rindex("teh"))):
        firefox.set_window_rect(width=width, height=700)
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*firefox.execute_script(MIDDLE, [number])).click().perform()
        assert start < value(f"{field}.selectionStart") < start + 3 * (number - 47)
    firefox.find_element("id", "accept-all").click()
    assert value(f"{field}.value") == LONG.replace("teh", "the").replace("freind", "friend")
    control = "\ue009"
    firefox.actions.sequence("key", "keys").key_down(control).send_keys("z").key_up(
        control
    ).perform()
    assert value(f"{field}.value") == LONG
