name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  install:
    name: Install on ${{ matrix.system }}, Python ${{ matrix.python }}
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Build the wheel, and install it with no compiler
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          python -m pip install --only-binary :all: dist/*.whl
      - name: Run the README's three paths
        run: .ci/try-installed
      - name: Run the quick tests
        env:
          PYTHONUTF8: "1" # The tests read their files without naming an encoding.
        run: |
          python -m pip install --prefer-binary --editable '.[test]'
          pytest --numprocesses auto --dist loadfile -m "not linux" @tests/quick.txt

  test:
    name: Lint and test on Linux
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint
      - run: make test

  action:
    name: Check the manual with the action
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          paths: |
            README.md
            docs
          arguments: --lang en
