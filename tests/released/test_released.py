"""A program that was written against a release keeps working. Each release has a folder here."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from surface import PARTS

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))
# A release has the example plugin only if that differs from the one before.
WITH_PLUGINS = [release for release in RELEASES if (release / "plugin").exists()]
# CHANGELOG.md has the upgrade step for each of these.
WITHDRAWN = {"`rescore lists.jsonl -m model.rlm`.confidence"}


@pytest.mark.parametrize("part", PARTS)
def test_every_fact_of_each_release_still_holds(part, en):
    if part == "chinese":
        pytest.importorskip("snownlp", reason="the extra zh is not installed")
    lines = [line for r in RELEASES for line in (r / "surface.txt").read_text().splitlines()]
    released = {line.removeprefix(f"{part}: ") for line in lines if line.startswith(f"{part}: ")}
    assert released
    assert sorted(released - WITHDRAWN - {*PARTS[part]()}) == []


@pytest.mark.parametrize("release", WITH_PLUGINS, ids=lambda folder: folder.name)
def test_the_example_plugin_of_each_release_installs_and_works(release, tmp_path, monkeypatch):
    folder, site = shutil.copytree(release / "plugin", tmp_path / "plugin"), tmp_path / "site"
    python = [sys.executable, "-m"]
    subprocess.run([*python, "pip", "-q", "install", "--target", site, folder], check=True)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    subprocess.run([*python, "pytest", folder / "tests"], check=True)
    Path("code.txt").write_text("parseHTTPHeader\nparseHTTPBody\n")
    train = "train code.txt -o m.rlm --tokenizer identifiers --smoothing dirichlet:strength=2"
    subprocess.run([*python, "rescorer", *train.split()], check=True)
    predicted = subprocess.check_output([*python, "rescorer", "predict", "-m", "m.rlm", "Parse"])
    assert predicted.split()[1] == b"http"
