"""Correct text gets no edit, and each kind of error is found."""

import pytest

import rescorer
from rescorer_plugins.languages.en.word_forms import article_for

pytestmark = pytest.mark.usefixtures("en")
WORDS = ["frobnet", "jtarnow", "zorvify"]


@pytest.mark.parametrize(
    "text",
    [
        "Defaults to the passed file name.",
        "Tools similar to git are common.",
        "Validation is done during routing against this value.",
        "Redistributions of source code must retain the above notice.",
        "An untyped value is allowed here.",
        "Point it at the hosting provider's name servers.",
        'Add a "Vary: Cookie" header.',
        "You shouldn't've come.",
        "We took an a priori view.",
        "Both add-ons need two sign-ins.",
        "It doesn`t work today.",
        "We bought two frobnets today, and the frobnet's lid zorvifies them.",
        "I met Mr Tarnow at the station.",
        "The presen\u200btation was long.",
        "He said that that was what he had had, and it was very very good.",
        "Take an hour for a unique SQL query, or an SQL query, or a SQL query.",
        "You could of course go.",
    ],
)
def test_correct_text(text):
    assert rescorer.check(text, words=WORDS) == []
    assert rescorer.correct(text, words=WORDS).text == text


@pytest.mark.parametrize(
    ("text", "fixes"),
    [
        ("Push a new new chunk.", {"new new": "new"}),
        ("I saw the the dog.", {"the the": "the"}),
        ("It is an default.", {"an": "a"}),
        ("She ate a apple.", {"a": "an"}),
        ("I could of gone.", {"of": "have"}),
        ("## Installing Dependancies", {"Dependancies": "Dependencies"}),
        ("Becuase Flask is small", {"Becuase": "Because"}),
        ("We use Pyhton.", {"Pyhton": "Python"}),
        ("That is ABSOLUTLEY wrong.", {"ABSOLUTLEY": "ABSOLUTELY"}),
        ("I think im late again.", {"im": "I'm"}),
        ("The kettle doesnt' work.", {"doesnt'": "doesn't"}),
        ("Send the invoice/reciept by post.", {"reciept": "receipt"}),
        ("Run it everytime.", {"everytime": "every time"}),
        ("Click ont he button.", {"ont he": "on the"}),
        ("Set ``a`` and it is overriden by ``b`` later.", {"overriden": "overridden"}),
        ("<p>Teh bus is beutiful</p>", {"Teh": "The", "beutiful": "beautiful"}),
    ],
)
def test_errors(text, fixes):
    assert {f.original: f.replacements[0] for f in rescorer.check(text)} == fixes


def test_quotes_and_styles_of_latex():
    found = rescorer.check(r"The ``first'' is definately \emph{seperate}.", markup="latex")
    assert [finding.replacements[0] for finding in found] == ["definitely", "separate"]


def test_a_listed_word_is_offered_but_never_a_sure_fix():
    [finding] = rescorer.check("We bought a frobnt today.", words=WORDS)
    assert (finding.replacements[0], finding.level) == ("frobnet", "non-word")


def test_correct_only_suggests_what_is_no_misspelling_in_everyday_text():
    result = rescorer.correct("I saw the the dog eat a apple.")
    assert result.edits == []
    assert [edit.kind for edit in result.suggestions] == ["doubled", "agreement"]


def test_a_writer_who_never_capitalises_i_is_followed():
    assert rescorer.correct("i think im late").text == "i think i'm late"


def test_a_text_chooses_its_model_unless_the_user_names_a_model_or_weights():
    text = "Tools similar to git are common."
    assert rescorer.correct(text).text == rescorer.correct(text, "en-technical").text == text
    tuned = rescorer.correct(text, weights={"threshold": 0.44})
    assert tuned == rescorer.correct(text, "en") != rescorer.correct(text)


@pytest.mark.parametrize(
    ("article", "words"),
    [
        ("a", "user unique one European"),
        ("a", "car JSON house string year useful utility unit"),
        ("an", "apple hour error API unknown update honest item uninstalled upper"),
        (None, "SQL html historic URL uid x mmap herb émigré"),
    ],
)
def test_articles(article, words):
    assert {article_for(word) for word in words.split()} == {article}
