"""An installed copy runs the main job outside the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from samples import EXAMPLES, ROOT


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *map(str, arguments)], check=True)


def installed(target, *arguments, **variables):
    """Run the copy in `target`. -S leaves out the .pth file that points to the checkout."""
    path = os.pathsep.join([str(target), *site.getsitepackages()])
    return subprocess.run(
        [sys.executable, "-S", target / "bin/rescorer", *arguments],
        env=os.environ | {"PYTHONPATH": path} | variables,
        capture_output=True,
        text=True,
        check=True,
    )


def assert_the_main_job_runs(target, **variables):
    job = ["rescore", EXAMPLES / "nbest.jsonl", "--tune", EXAMPLES / "dev.jsonl", "-o", "out.jsonl"]
    result = installed(target, *job, "--json", **variables)
    summary = json.loads(result.stdout)
    assert summary["rescored"] < summary["first_pass"]
    return result


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "source"
    for package in ("rescorer", "plugins"):
        shutil.copytree(ROOT / package, folder / package, ignore=shutil.ignore_patterns("__pyc*"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


def test_a_wheel_runs_where_nothing_can_be_cached_beside_it(source, tmp_path, en):
    pip("wheel", "--no-deps", source, "--wheel-dir", "dist")
    [wheel] = Path("dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        folders = {name.partition("/")[0].partition("-")[0] for name in archive.namelist()}
    assert folders == {"rescorer", "rescorer_plugins"}
    pip("install", "--no-deps", "--no-compile", "--target", target := tmp_path / "site", wheel)
    # A file in the place of each cache folder stops even root from writing there.
    for package in list(target.glob("**/__init__.py")):
        (package.parent / "__pycache__").touch()
    result = assert_the_main_job_runs(target, XDG_CACHE_HOME=str(wheel), HOME=str(wheel))
    assert result.stderr.count("Set NUMBA_CACHE_DIR") == 1


def test_an_install_from_a_git_url(source, tmp_path, en):
    git = shutil.which("git") or pytest.skip("git is not installed")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([git, *command], cwd=source, check=True, capture_output=True)
    pip("install", "--no-deps", "--target", tmp_path / "site", f"git+{source.as_uri()}")
    assert_the_main_job_runs(tmp_path / "site")


def test_the_example_plugin_installs_and_passes_its_own_tests(tmp_path):
    folder = shutil.copytree(EXAMPLES / "plugin", tmp_path / "plugin")
    pip("install", "--target", tmp_path / "site", folder)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-m", "pytest", folder / "tests"], env=environment, check=True)


def test_the_tutorial_builds_the_example_plugin():
    tutorial = (ROOT / "docs/plugin-tutorial.md").read_text()
    files = [*EXAMPLES.glob("plugin/**/*.py"), EXAMPLES / "plugin/pyproject.toml"]
    assert [path.name for path in files if path.read_text() not in tutorial] == []
