import random
from pathlib import Path

import pytest

from rescorer_plugins.languages.en.whisper import whisper_normalised

WORDS = """
    o oh zero one two three five six eight nine ten eleven twelve fifteen nineteen twenty forty
    ninety hundred thousand million billion decillion ones sixes twos tens twenties sixties hundreds
    millions zeroth first second third fifth eighth ninth nineth twelfth eighteenth twentieth
    hundredth thousandth minus negative plus positive pound euros dollar dollars cent cents per
    percent and and point point double triple a half 0 1 7 10 007 1.0 2.50 0.5 .5 1,000 1.2.3 2020
    $5 $0.05 €0 £3m ¢7 50¢ 10% % $ -5 +3 21st 1s 80s q4 st th s ٣ ½ ² 3:30 the Cat Mr. mrs Dr St.
    gen won't can't let's ain't y'all wanna i'ma imma ma'am he'd she's been gone done got isn't
    we're I'll 't 've 'm n't 's ' it’s uh Um hmm mm-hmm mmm ( ) () [ ] < > . , ... - — café Straße
    Øre œuvre İ ㎒ ℃ 好 नमस्ते _ &
""".split()


@pytest.fixture(scope="module")
def peer():
    name = "transformers.models.whisper.english_normalizer"
    module = pytest.importorskip(name, reason="the extra neural is not installed")
    return lambda text: " ".join(module.EnglishTextNormalizer({})(text).split())


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("Mr. Brown won't, um, pay.", "mister brown will not pay"),
        ("twenty five dollars and seven cents", "$25.07"),
        ("One point five million in nineteen sixty", "1500000 in 1960"),
        ("the colour (of the sky) [noise]", "the colour"),
        ("John's ninth, not the tenth", "john is ninth not the 10th"),
    ],
)
def test_known_forms(text, normal):
    assert whisper_normalised(text) == normal


def test_it_agrees_with_transformers_on_generated_texts(peer):
    rng = random.Random(0)
    for _ in range(5_000):
        words = rng.choices([*WORDS[: rng.choice([70, None])], "and a half"], k=rng.randint(0, 9))
        text = "".join(word + rng.choice([*" " * 12, "", "-", "\n", "  "]) for word in words)
        assert whisper_normalised(text) == peer(text), text


def test_it_agrees_with_transformers_on_the_manual(peer):
    for page in ("README.md", "docs/benchmarks.md"):
        text = (Path(__file__).parents[3] / page).read_text("utf-8")
        for part in (text, *text.splitlines()):
            assert whisper_normalised(part) == peer(part)


def test_thousands_of_digits_are_left_as_they_are():
    assert whisper_normalised("7" * 5_000 + " hundred") == "7" * 5_000 + " 100"
