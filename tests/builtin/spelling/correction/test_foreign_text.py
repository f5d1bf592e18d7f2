"""Sentences in another language than the model's are left alone."""

import pytest

import rescorer
from samples import write

pytestmark = pytest.mark.usefixtures("en")

FOREIGN = [
    "Merci pour votre message. Nous avons bien reçu votre commande et nous vous répondrons demain.",
    "Wir haben Ihre Nachricht erhalten und werden uns morgen bei Ihnen melden. Vielen Dank.",
    "Gracias por su mensaje. Hemos recibido su pedido y le responderemos pronto.",
    "Grazie per il messaggio. Abbiamo ricevuto il tuo ordine e ti risponderemo domani.",
    "We hebben uw bestelling ontvangen en nemen morgen contact met u op.",
    "La informacion es importante para el profesor.",
    "Les documents importants sont dans votre dossier personnel.",
    "สวัสดีครับ วันนี้อากาศดี",
    "Мы получили ваше сообщение и ответим завтра.",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_there_is_no_edit_and_one_note(cli, text):
    result = rescorer.correct(text, threshold=0.1)
    assert (result.edits, result.suggestions) == ([], [])
    assert result.foreign == len("".join(text.split()))
    files = [write(name, [text]) for name in ("a.txt", "b.txt")]
    assert cli("check", *files).err.count("not in the language of the model en") == 1


def test_english_beside_it_is_still_corrected():
    text = f"{FOREIGN[0]} Here is teh same message in English, for my freind."
    assert [edit.replacement for edit in rescorer.correct(text).edits] == ["the", "friend"]


def test_the_headings_of_a_foreign_document_are_left_alone():
    text = f"# Votre compte\n\n{FOREIGN[0]}\n\nCordialement,\nVotre conseiller\n"
    assert rescorer.correct(text).text == text
    assert rescorer.check(text, markup="markdown", strict=True) == []


def test_bad_spelling_and_jargon_are_not_another_language():
    for text in (
        "My freind and I whent to teh shopp becuase we wanted som swets.",
        "recieve seperate occured definately wierd becuase untill adress",
        "Run gunicorn with gevent or uvicorn behind nginx, and lint it with mypy.",
    ):
        assert rescorer.correct(text).foreign == 0


def test_japanese_is_not_corrected_as_chinese():
    pytest.importorskip("pypinyin", reason="the extra zh is not installed")
    result = rescorer.correct(
        "今日は天気が良いので、公園に行きます。", language="zh", threshold=0.01
    )
    assert result.edits == [] and result.foreign > 0
