"""An English edit is made unasked only where the text leaves no doubt. The rest is suggested."""

import pytest

import rescorer
from rescorer.plugins.languages import find_language

pytestmark = pytest.mark.usefixtures("en")


def sure_fixes(text, **options):
    found = rescorer.check(text, **options)
    return {f.original: f.replacements[0] for f in found if f.level == "confident"}


@pytest.mark.parametrize(
    "text",
    [
        "What it is is a cache.",
        "Turn it on on the settings page.",
        "All it is is a wrapper around the socket.",
        "The thing is is that the cache is never cleared.",
        "Users who log in in the morning see the banner.",
        "The server the client connects to to fetch the data must be up.",
        "This is what we asked for for the next release.",
        "If you want to to save time, skip this step.",
        "When you call it it returns a promise.",
        "Those who can can skip this section.",
        "The code as was was correct.",
        "The set that it is part of of course changes.",
        "It is what the flag is for for example.",
        "Let a equal the number of rows.",
        "The loop ends if a equals the limit.",
        "The log log plot shows a straight line.",
        "The backup job ran too the night before.",
        "The tests passed too the last time we ran them.",
        "Read the port from the site config too (#9606)",
        "Releasing a new version off a stable branch is hard.",
        "The config is automagically loaded at startup.",
        "Iff the table is empty, the function returns null.",
        "The significand has 52 bits.",
        "The plant is officinal in most countries.",
        "The teachers' lounge is upstairs.",
        "Send a SIGTERM to the UNHCR server, or it fails with EACCES.",
        "She sent her résumé to her fiancé at the élite café.",
        "He said that the música was too loud.",
        "She studied médecine at the université in Lyon.",
        "Use os.Path to join them.",
        "Compare the branches with main...teh and then merge.",
        "Call config.Teh() to load it.",
        "Read the value of config.Teh before you start.",
        "The field user.Adress holds the street.",
    ],
)
def test_correct_text_is_not_edited(text):
    assert rescorer.correct(text).text == rescorer.correct(text, "en-technical").text == text
    assert sure_fixes(text) == {}


@pytest.mark.parametrize(
    ("text", "typed", "meant"),
    [
        ("Open the the settings page.", "the the", "the"),
        ("The value is is stored in the cache.", "is is", "is"),
        ("You need to to restart the server.", "to to", "to"),
        ("The file is stored in in the cache directory.", "in in", "in"),
        ("The module is loaded when it it is first imported.", "it it", "it"),
        ("He ran too the door.", "too", "to"),
        ("We stayed at home because off the rain.", "off", "of"),
        ("A teachers job is hard.", "teachers", "teacher's"),
        ("It is the worlds largest lake.", "worlds", "world's"),
        ("The boys went home...teh dog was asleep.", "teh", "the"),
        ("“DEFINATELY not,” she said.", "DEFINATELY", "DEFINITELY"),
        ("We ate at a resturánt last night.", "resturánt", "restaurant"),
        ("We stayed at home becáuse of the rain.", "becáuse", "because"),
        ("We went home.Teh dog was asleep.", "Teh", "The"),
        ("It was late!Thier car had gone.", "Thier", "Their"),
        ("He is my freind.He lives here.", "freind", "friend"),
    ],
)
def test_slips_are_fixed(text, typed, meant):
    assert rescorer.correct(text).text == text.replace(typed, meant)
    assert sure_fixes(text) == {typed: meant}


def test_a_plural_possessive_is_made_where_the_text_decides():
    assert rescorer.correct("I went to my parents house.").text == "I went to my parents' house."
    assert rescorer.correct("It’s my parents house.").text == "It’s my parents’ house."


def test_offsets_are_kept_after_several_missing_spaces():
    text = "We went home.Teh dog was asleep. We got up.Teh sun was out. I recieve it."
    assert rescorer.correct(text).text == text.replace("Teh", "The").replace("ieve", "eive")


@pytest.mark.parametrize(
    ("text", "noun"),
    [
        ("We met in the teachers lounge.", "teacher"),
        ("The students books were on their desks.", "student"),
        ("I borrowed my friends car.", "friend"),
    ],
)
def test_both_possessives_are_suggested_where_the_text_does_not_decide(text, noun):
    result = rescorer.correct(text)
    [suggestion] = result.suggestions
    assert {each.text for each in suggestion.alternatives[:2]} == {f"{noun}'s", f"{noun}s'"}
    assert (result.text, suggestion.kind, sure_fixes(text)) == (text, "ambiguous", {})


@pytest.mark.parametrize(
    ("stem", "right", "wrong"),
    [
        ("writ", "writs writ's", "writting writter writed"),
        ("occur", "occurred occurring", "occured occuring"),
        ("zorp", "zorps zorped", "zorpes zorpd zorpped"),
        ("blit", "blits blitted blitting blitter", "blited bliting"),
        ("frobnet", "frobneted frobnetted", "frobnetes"),
        ("memoize", "memoized memoizing memoizers", "memoizeing memoizeed"),
        ("minify", "minifies minified minifying minifier", "minifys minifyed"),
        ("mutex", "mutexes mutexed", "mutexs mutexxed"),
    ],
)
def test_a_listed_word_covers_only_its_rightly_spelled_forms(stem, right, wrong):
    stems = find_language("en").stems
    assert [form for form in f"{right} {wrong}".split() if stem in stems(form)] == right.split()


def test_listing_a_name_with_an_accent_makes_no_typos_of_loans():
    text = "José met his fiancée and gonzález in the café."
    assert rescorer.correct(text, words=["José"]).text == text


def test_listing_a_word_hides_no_misspelling():
    text = "She is writting a letter."
    assert rescorer.correct(text, words=["writ"]).text == "She is writing a letter."
    assert sure_fixes(text, words=["writ"]) == {"writting": "writing"}
