import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer.io import corpus
from rescorer.plugins.corpora import read_corpus
from rescorer.text.sentences import sentence_spans


def split(lines):
    batches = read_corpus(iter(lines), split_sentences=True)
    return [(batch.numbers[i], line) for batch in batches for i, line in enumerate(batch.lines)]


@pytest.mark.parametrize(
    "marked",
    [
        "It rains.| Does it?| Yes!",
        "Dr. Lee met J. R. Smith, e.g. at 3.15 p.m. on Jan. 5.| So did I.| He left.",
        "She lives in the U.S.| It is far, and has cats, dogs etc. in it.",
        '"Why?" he asked.| "No idea."| (She left.)| Well... maybe.',
        "See example.org/a.b now.| lower case works.| it does",
        "1. First item.| 2 more follow.",
        "今天下雨。|他说：“不去了！”|真的吗？！|好的?|是3.5元",
    ],
)
def test_sentences(marked):
    assert [text for _, text in split([marked.replace("|", "")])] == [
        sentence.strip() for sentence in marked.split("|")
    ]


@pytest.mark.parametrize("size", [1, 2, 100])
def test_wrapped_lines_are_joined_and_keep_their_numbers(monkeypatch, size):
    monkeypatch.setattr(corpus, "_BATCH_LINES", size)
    lines = ["", "A title", " ", "It goes ", "  on. And Mr.", "Lee stops.", "今天", "下雨。"]
    assert split(lines) == [
        (2, "A title"),
        (4, "It goes on."),
        (5, "And Mr. Lee stops."),
        (7, "今天下雨。"),
    ]


@given(st.text('aA1 .!?"…。今\n'))
def test_no_text_is_lost(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_the_commands_take_prose(cli):
    cli("train", "-o", "m.rlm", "--order", 2, "--split-sentences", stdin="Red\nfox. Red hen!")
    out = cli("score", "-m", "m.rlm", "--split-sentences", stdin="Red fox. Red\nhen.").out
    assert out == "-1.991431\tRed fox.\n-1.991431\tRed hen.\n"
