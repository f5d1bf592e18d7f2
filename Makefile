PYTHON ?= python3
PYTEST_ARGS ?= --numprocesses auto --maxprocesses 4 --dist loadfile
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary

.PHONY: demo test lint

demo: .venv/.package
	$(BIN)/rescorer rescore examples/nbest.jsonl --tune examples/dev.jsonl -o out.jsonl
	$(BIN)/rescorer evaluate config.yaml -o out

test: .venv/.test
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/rescorer check --lang en README.md docs

.venv/.package: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.package
	$(INSTALL) --editable '.[$*]'
	touch $@
