"""Options by which CI makes sure that every test runs."""

import pytest

_KEY = "rescorer/skipped"


def add_options(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail a test that would be skipped.")
    parser.addoption(
        "--last-skipped", action="store_true", help="Run only the tests that the last run skipped."
    )


class Skips:
    def __init__(self, config):
        self._config, self._skipped = config, set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        return self._judged((yield))

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self):
        return self._judged((yield))

    def _judged(self, report):
        if report.skipped and self._config.getoption("--no-skips"):
            report.outcome = "failed"
        return report

    def pytest_runtest_logreport(self, report):
        if report.skipped:  # The parameters of a test may depend on what is installed.
            self._skipped.add(report.nodeid.partition("[")[0])

    pytest_collectreport = pytest_runtest_logreport

    def pytest_collection_modifyitems(self, items):
        if self._config.getoption("--last-skipped"):
            wanted = tuple(self._config.cache.get(_KEY, []))
            items[:] = [item for item in items if item.nodeid.startswith(wanted)]

    def pytest_sessionfinish(self):
        is_worker = hasattr(self._config, "workerinput")
        if hasattr(self._config, "cache") and not (is_worker or self._config.option.last_skipped):
            self._config.cache.set(_KEY, sorted(self._skipped))
