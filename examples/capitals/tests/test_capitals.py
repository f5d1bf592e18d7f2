import subprocess
import sys

import rescorer
from rescorer.testing import check_application

TEXT = "We met in May.\nYou may go to Paris.\nWe may meet in Paris.\n"
CONFIG = """
models:
  cased: {train: text.txt, tokenizer: "words:lowercase=false", smoothing: witten-bell}
tasks:
  capitals: {test: text.txt}
"""


def test_the_contract():
    check_application("capitals")


def test_the_command_chooses_by_context(tmp_path):
    model = rescorer.train(TEXT.splitlines(), tokenizer="words:lowercase=false")
    model.save(path := tmp_path / "cased.rlm")
    command = [sys.executable, "-m", "rescorer", "capitals", "-m", path]
    printed = subprocess.check_output(command, input="you may see NASA in may.\n", text=True)
    assert printed == "You may see NASA in May.\n"


def test_the_task(tmp_path):
    (tmp_path / "text.txt").write_text(TEXT)
    (tmp_path / "config.yaml").write_text(CONFIG)
    task = rescorer.evaluate(tmp_path / "config.yaml", tmp_path / "out")["tasks"]["capitals"]
    assert task["models"]["cased"]["metrics"]["wer"]["value"] == 0
    assert task["baseline"]["wer"]["value"] > 0
