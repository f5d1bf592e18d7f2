PYTHON ?= python3
PYTEST_ARGS ?= --numprocesses auto --maxprocesses 4 --dist loadfile
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary

.PHONY: demo test test-quick lint

demo: .venv/.package
	$(BIN)/rescorer rescore examples/nbest.jsonl --tune examples/dev.jsonl -o out.jsonl
	$(BIN)/rescorer evaluate config.yaml -o out

test: .venv/.test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

# The models that these tests build are kept, so that only the first run pays for them.
test-quick: export TESTS_CACHE ?= $(CURDIR)/.venv/cache
test-quick: .venv/.test
	$(BIN)/python -m pytest $(PYTEST_ARGS) @tests/quick.txt

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/rescorer check --lang en README.md CONTRIBUTING.md docs

.venv/.package: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.package
	$(INSTALL) --editable '.[$*]'
	touch $@
