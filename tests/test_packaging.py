"""An installed copy runs the main job outside the checkout."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

import pytest
import yaml

from samples import EXAMPLES, ROOT, code_block, git, write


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
    folder, untracked = tmp_path / "source", shutil.ignore_patterns("__pyc*", "*.rlm")
    for name in ("rescorer", "plugins", "notices"):
        shutil.copytree(ROOT / name, folder / name, ignore=untracked)
    for name in "pyproject.toml hatch_build.py README.md NOTICES.md .pre-commit-hooks.yaml".split():
        shutil.copy(ROOT / name, folder)
    return folder


def test_a_wheel_runs_where_nothing_can_be_cached_beside_it(source, tmp_path, en):
    pip("wheel", "--no-deps", source, "--wheel-dir", "dist")
    [wheel] = Path("dist").iterdir()
    with zipfile.ZipFile(wheel) as archive:
        paths = archive.namelist()
    folders = {path.partition("/")[0].partition("-")[0] for path in paths}
    names = {Path(path).name for path in paths}
    assert folders == {"rescorer", "rescorer_plugins"}
    assert {"en.rlm", "NOTICES.md", "cmu-sphinx.txt", "rare_words.copyright"} <= names
    assert "en.rlm.gz" not in names and wheel.stat().st_size < 70_000_000
    pip("install", "--no-deps", "--no-compile", "--target", target := tmp_path / "site", wheel)
    # A file in the place of each cache folder stops even root from writing there.
    for package in list(target.glob("**/__init__.py")):
        (package.parent / "__pycache__").touch()
    result = assert_the_main_job_runs(target, XDG_CACHE_HOME=str(wheel), HOME=str(wheel))
    assert result.stderr.count("Set NUMBA_CACHE_DIR") == 1


def test_the_notices_name_every_shipped_data_file():
    not_data = {".copyright", ".css", ".html", ".js", ".py", ".typed"}
    files = (path for path in ROOT.glob("plugins/**/*.*") if path.parent.name != "__pycache__")
    names = {path.name.removesuffix(".gz") for path in files if path.suffix not in not_data}
    notices = (ROOT / "NOTICES.md").read_text()
    assert names and [name for name in names if f"{name}`" not in notices] == []


def committed(folder):
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        git(*command, folder=folder)
    return git("rev-parse", "HEAD", folder=folder).strip()


def test_the_pre_commit_hook(source, tmp_path, en):
    # The hook's own environment takes the dependencies from this one, which saves minutes.
    metadata = source / "pyproject.toml"
    metadata.write_text(re.sub(r"(?s)\ndependencies = \[.*?\n\]", "", metadata.read_text()))
    config = yaml.safe_load(code_block("checking.md", "yaml"))
    config["repos"][0] |= {"repo": str(source), "rev": committed(source)}
    (project := tmp_path / "project").mkdir()
    (project / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    write(project / "a.md", ["Take teh bus."])
    write(project / "a.py", ["word = 1"])
    write(project / "requirements.txt", ["zzqxv"])
    committed(project)
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
    subprocess.run(["pre-commit", "install-hooks"], cwd=project, env=environment, check=True)
    environment["PYTHONPATH"] = os.pathsep.join(site.getsitepackages())
    hook = partial(subprocess.run, ["pre-commit", "run", "-a"], cwd=project, env=environment)
    result = hook(capture_output=True, text=True)
    assert result.returncode == 1 and 'a.md:1:6: "teh" should be "the".' in result.stdout
    write(project / "a.md", ["Take the bus."])
    assert hook().returncode == 0
    on_message = ["pre-commit", "run", "--hook-stage", "commit-msg", "--commit-msg-filename"]
    for subject, status in ("Take teh bus", 1), ("Take the bus", 0):
        message = write(project / ".git/COMMIT_EDITMSG", [subject, "# On teh branch"])
        result = subprocess.run([*on_message, message], cwd=project, env=environment)
        assert result.returncode == status


@pytest.mark.linux
def test_the_steps_of_the_action(source, tmp_path, en):
    metadata = source / "pyproject.toml"
    metadata.write_text(re.sub(r"(?s)\ndependencies = \[.*?\n\]", "", metadata.read_text()))
    (project := tmp_path / "project").mkdir()
    for name in "a b.md", "c.txt", "$(d).md":
        write(project / name, ["Take teh bus."])
    environment = os.environ | {
        "GITHUB_ACTION_PATH": str(source),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "RUNNER_TEMP": str(tmp_path),
        "PYTHON": sys.executable,
        "PATHS": "a b.md\nc.txt\n$(d).md\n",
        "ARGUMENTS": "--exclude *.txt",
    }
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    run = partial(subprocess.run, cwd=project, env=environment, capture_output=True, text=True)
    results = [run(["bash", "-eo", "pipefail", "-c", s["run"]]) for s in steps if "run" in s]
    assert [result.returncode for result in results] == [0, 0, 1], results
    assert re.findall(r"(?m)^::\w+ file=(.*?),", results[-1].stdout) == ["a b.md", "$(d).md"]
    assert re.match(r"version=\w{40}\nweek=", (tmp_path / "output").read_text())


def test_an_install_from_a_git_url(source, tmp_path, en):
    committed(source)
    pip("install", "--no-deps", "--target", tmp_path / "site", f"git+{source.as_uri()}")
    assert_the_main_job_runs(tmp_path / "site")


@pytest.mark.parametrize("name", ["plugin", "portuguese", "capitals"])
def test_each_example_plugin_installs_and_passes_its_own_tests(tmp_path, name):
    folder = shutil.copytree(EXAMPLES / name, tmp_path / name)
    pip("install", "--target", tmp_path / "site", folder)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-m", "pytest", folder / "tests"], env=environment, check=True)


@pytest.mark.parametrize("name", ["plugin", "portuguese", "capitals"])
def test_the_tutorial_builds_each_example_plugin(name):
    tutorial = (ROOT / "docs/plugin-tutorial.md").read_text()
    files = [*EXAMPLES.glob(f"{name}/**/*.py"), EXAMPLES / name / "pyproject.toml"]
    assert [path.name for path in files if path.read_text() not in tutorial] == []


def test_the_examples_import_only_the_public_names():
    sources = (path.read_text() for path in EXAMPLES.glob("*/rescorer_*/*.py"))
    imported = {name for text in sources for name in re.findall(r"(?:from|import) (\S+)", text)}
    ours = {name for name in imported if name.startswith(("rescorer.", "rescorer_plugins"))}
    assert ours == {"rescorer.plugin_api"}
