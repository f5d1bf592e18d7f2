import pickle
import random

import pytest

from rescorer.errors import RescorerError
from rescorer.plugins.languages import find_language
from rescorer.plugins.normaliser import Normaliser, default_normaliser

# Each line has a written form, and then ways to say it.
READINGS = """
March 9, 1952 | March ninth nineteen fifty two | March the ninth, nineteen fifty-two
May 21st, 2005 | May twenty first two thousand and five | May twenty one twenty oh five
on 9 May 1905 | on the ninth of May nineteen oh five | on 9th May nineteen hundred and five
the 1960s | the nineteen sixties | the 1960's
the '80s | the eighties | the 80s
the 1900s and 2000s | the nineteen hundreds and two thousands
2019 | twenty nineteen | two thousand nineteen | two thousand and nineteen
$4.50 | four dollars and fifty cents | four dollars fifty | four dollars fifty cents
$1.00 | one dollar | a dollar
$0.05 | five cents | 5¢
50¢ | fifty cents
£2.01 | two pounds and one penny | two pounds one
a $5 bill | a five dollar bill | a five-dollar bill
$1.2 billion | one point two billion dollars | $1.2bn | $1.2B
£3m | three million pounds
€50k | fifty thousand euros
$1,500 | fifteen hundred dollars | one thousand five hundred dollars
2,550 | twenty five hundred and fifty | two thousand five hundred fifty
105 | a hundred and five | one hundred five | one oh five
150 | a hundred and fifty | one fifty
21,300 | twenty one thousand three hundred
3:30 | three thirty
at 3:05 | at three oh five
at 3:00 | at three o'clock | at 3:00 o'clock
at 3:00 pm | at three pm | at three p m
21st | twenty first | Twenty-first
101st | one hundred and first
10% | ten percent | ten per cent
Q4 | Q four
-5 | minus five | negative five
-$0.50 | minus fifty cents
0.25 | zero point two five | point two five | oh point twenty five | .25
3.05 | three point zero five | three point oh five
2.5 | two point five | two and a half | 2 1/2
3/4 | three quarters
007 | zero zero seven | oh oh seven
5-10 | five to ten
5–10% | five to ten percent | 5% to 10% | 5%-10%
$5-$10 | five to ten dollars | five dollars to ten dollars
$5 to $10 million | five to ten million dollars | $5-10 million | $5 to $10m
$5 million to $10 million | five million to ten million dollars
2019-2020 | twenty nineteen to twenty twenty
50-50 | fifty fifty
a 10-year COVID-19 plan | a ten year COVID nineteen plan
"""


@pytest.fixture(scope="module")
def english():
    return find_language("en")


@pytest.mark.parametrize("line", READINGS.strip().splitlines())
def test_a_number_equals_its_spoken_forms(english, line):
    for normalise in (Normaliser("spoken", english), Normaliser(None, english, numbers=True)):
        assert len({*map(normalise, line.split(" | "))}) == 1


def test_different_numbers_stay_different(english):
    normalise = Normaliser("spoken", english)
    texts = [line.split(" | ")[0] for line in READINGS.strip().splitlines()]
    assert len({*map(normalise, texts)}) == len(texts)
    numbers = [*range(2_200), *random.Random(0).sample(range(2_200, 3_000_000), 500)]
    assert len({normalise(f"{n:,}") for n in numbers}) == len(numbers)
    assert all(normalise(f"{n:,}") == normalise(str(n)) for n in numbers)


def test_any_jumble_of_numbers_and_marks_is_read(english):
    normalise, rng = Normaliser("spoken", english), random.Random(0)
    pieces = [*"0123456789$£¢%-–.,:/' sm٣²", "00", "th", " thousand", " May ", "Point ", " One "]
    for _ in range(5_000):
        normal = normalise("".join(rng.choices(pieces, k=rng.randint(1, 12))))
        assert normal == " ".join(normal.lower().split())


@pytest.mark.parametrize(
    ("name", "parts", "label", "normal"),
    [
        (None, {}, "none", "Um, it's 2 (Mr. Li)."),
        ("none", {"case": True}, "case", "um, it's 2 (mr. li)."),
        (None, {"case": True, "punctuation": True}, "case, punctuation", "um it's 2 mr li"),
        (None, {"fillers": True, "numbers": True}, "fillers, numbers", "it's two (Mr. Li)."),
        ("basic", {"case": True}, "basic", "um it's 2 mr li"),
        ("basic", {"fillers": True}, "basic, fillers", "it's 2 mr li"),
        ("whisper", {}, "whisper", "it is 2"),
    ],
)
def test_names_and_parts(english, name, parts, label, normal):
    normalise = pickle.loads(pickle.dumps(Normaliser(name, english, **parts)))
    assert (normalise.label, normalise(" Um,  it's 2 (Mr. Li).")) == (label, normal)


def test_an_unknown_name_is_refused_with_the_known_ones(english):
    with pytest.raises(RescorerError, match=r"mean whisper\? Choose from none, basic, spoken, wh"):
        Normaliser("wisper", english)


def test_chinese_years_and_percentages_are_read():
    normalise = Normaliser("spoken", find_language("zh"))
    assert normalise("2019年，嗯，2个涨了3.5%") == normalise("二〇一九年 两个涨了百分之三点五")


def test_spoken_does_what_it_can_in_any_language():
    assert Normaliser("spoken", find_language("de"))("Es sind 21.") == "es sind einundzwanzig"
    assert Normaliser("spoken", find_language("xx"))("Ab, 21.") == "ab 21"


@pytest.mark.parametrize(
    ("text", "reference", "label"),
    [
        ("the cat's hat", "the cats sat", "none"),
        ("The cat sat, 2 times.", "A cat sat 3 times!", "none"),
        ("The cat sat", "the cat sat", "spoken"),
        ("The cat sat", "THE CAT SAT", "spoken"),
        ("the cat sat", "the cat sat.", "spoken"),
        ("we need 2", "we need two", "spoken"),
    ],
)
def test_the_default_is_spoken_where_the_conventions_differ(english, text, reference, label):
    assert default_normaliser([(text, reference)] * 10, english).label == label


def test_a_stray_mark_is_no_convention(english):
    pairs = [("a b", "a b")] * 40 + [("a-b", "a b")]
    assert default_normaliser(pairs, english).label == "none"
    assert default_normaliser([], english).label == "none"
