"""Forked workers give results in order, and stop with their job."""

import threading

import pytest

from rescorer.runtime.forks import process_map


@pytest.mark.linux
def test_an_error_interrupts_the_work_of_the_others(monkeypatch):
    def work(number):
        if number == 1:
            raise ValueError
        if number > 1:
            threading.Event().wait()

    monkeypatch.setenv("RESCORER_THREADS", "2")
    assert [*process_map(abs, range(0, -9, -1))] == [*range(9)]
    with pytest.raises(ValueError):
        list(process_map(work, range(9)))
