"""The intervals and tests of `measure`, on long recordings and on little text."""

import random

import numpy as np
import pytest

from rescorer_plugins.speech.measuring.intervals import Resampling
from rescorer_plugins.speech.measuring.job import figures_of
from rescorer_plugins.speech.measuring.pairing import PairedTexts
from rescorer_plugins.speech.measuring.tables import as_text


def spoken(length, seed=0):
    return [f"w{n}" for n in random.Random(seed).choices(range(500), k=length)]


def misheard(words, rate, seed=0):
    rng = random.Random(seed)
    return ["x1" if rng.random() < rate else word for word in words]


def row(reference, *transcripts, id="call", speaker=None):
    return PairedTexts(id, speaker, [" ".join(reference)], [*map(" ".join, transcripts)])


def measured(rows, **options):
    return figures_of(rows, [*"abc"][: len(rows[0].transcripts)], **options)[0]


@pytest.mark.parametrize("metric", ["wer", "cer", "bleu", "chrf"])
def test_one_word_is_no_difference_and_many_are(metric):
    words = spoken(2_000)
    first = misheard(words, 0.1)
    figures = measured(
        [row(words, first, ["y1", *first[1:]], misheard(words, 0.2, 1))], metric=metric
    )
    assert figures["resampled"] == {"unit": "blocks", "count": 20}
    low, high = figures["interval"]
    assert figures[metric] - 5 < low < figures[metric] < high < figures[metric] + 5
    near, far = (each["difference"] for each in figures["transcripts"][1:])
    assert near["value"] and near["p"] == 1 and near["interval"][0] < 0 < near["interval"][1]
    assert far["p"] < 0.01 and np.prod(far["interval"]) > 0


def test_only_equal_transcripts_have_an_interval_of_no_width():
    words = spoken(1_000)
    regular = [word if n % 5 else "x1" for n, word in enumerate(words)]
    perfect, same, steady = measured([row(words, words, words, regular)])["transcripts"]
    assert perfect["interval"] == [0, 0.3]
    assert same["difference"] == {"value": 0, "interval": [0, 0], "p": 1}
    assert steady["interval"][0] < 20 < steady["interval"][1]
    assert steady["difference"]["interval"][0] < 20 < steady["difference"]["interval"][1]


def test_too_little_text_has_no_interval_and_says_so():
    figures = measured([row(["a", "b", "c"], ["a", "b", "c"], ["a", "b", "d"])])
    assert (figures["resampled"], figures["interval"]) == (None, [0, 100])
    assert figures["transcripts"][1]["difference"]["p"] == 1
    text = as_text(figures, "WER")
    assert "too little text" in text and "95%" not in text


@pytest.mark.parametrize(
    ("lengths", "speakers", "unit", "count"),
    [
        ([10] * 40, 3, "utterances", 40),
        ([10] * 40, 8, "speakers", 8),
        ([300] * 8, 1, "recordings", 8),
        ([500] * 3, 1, "blocks", 20),
        ([3_000] + [10] * 20, 1, "blocks", 20),
    ],
)
def test_the_largest_unit_of_which_there_are_enough(lengths, speakers, unit, count):
    rows = [
        row(spoken(length), misheard(spoken(length), 0.2, n), id=str(n), speaker=str(n % speakers))
        for n, length in enumerate(lengths)
    ]
    assert measured(rows)["resampled"] == {"unit": unit, "count": count}


def test_a_long_recording_is_cut_when_its_transcripts_suit_different_references():
    first, second = spoken(400), spoken(300, 1)
    texts = [" ".join(misheard(words, 0.1)) for words in (first, second, [])]
    figures = measured([PairedTexts("call", None, [" ".join(first), " ".join(second)], texts)])
    for each in figures["transcripts"]:
        assert each["interval"][0] < each["wer"] < each["interval"][1]


def test_few_recordings_of_varied_difficulty_are_covered():
    """Two equally good systems err at a rate that each recording draws, around 0.15."""
    rng, lengths, covered, significant = np.random.default_rng(0), np.full(6, 2_000), 0, 0
    for _ in range(60):
        errors = rng.binomial(2_000, rng.uniform(0.05, 0.25, (6, 1)), (6, 2))
        statistics = np.stack([errors, np.full((6, 2), 2_000)], axis=-1)
        resampling = Resampling(statistics, lengths, lambda sums: sums[..., 0] / sums[..., 1])
        low, high = errors[:, 0].mean() / 2_000 + np.array(resampling.margins(0))
        covered += low < 0.15 < high
        significant += resampling.p_value(1, beside=0) < 0.05
    assert covered >= 54 and significant <= 5
