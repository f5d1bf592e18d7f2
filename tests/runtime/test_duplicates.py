import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rescorer.runtime.duplicates import first_equals
from rescorer.text.joined_lines import JoinedLines

TEXTS = st.builds(
    str.__add__, st.sampled_from(["", "seven b", "sixteen bytes go"]), st.text("a\0é", max_size=2)
)


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2), TEXTS)))
def test_it_agrees_with_a_plain_search(pairs):
    lines = JoinedLines.of([text for _, text in pairs])
    groups = np.array([group for group, _ in pairs], np.int64)
    assert first_equals(lines.data, lines.ends, groups).tolist() == [*map(pairs.index, pairs)]
