"""Unpacks the model en while the package is built, so that it is installed ready to map.

The repository keeps the model compressed, because GitHub warns of files over 50 MB.
"""

import gzip
import shutil
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODEL = "plugins/rescorer_plugins/languages/en/data/en.rlm"


class UnpackModel(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        model = Path(self.root, MODEL)
        # A running process may have mapped the file, so it is replaced and not written over.
        unfinished = model.with_name("unfinished.rlm")
        with gzip.open(f"{model}.gz") as source, unfinished.open("wb") as target:
            shutil.copyfileobj(source, target)
        unfinished.replace(model)
