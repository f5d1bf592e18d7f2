import unicodedata

from rescorer.plugin_api import Orthography

ACCENTED = "áàâãçéêíóôõú"


class PortugueseOrthography(Orthography):
    prefixes = ("anti", "auto", "des", "in", "inter", "multi", "pré", "re", "sub", "super")
    suffixes = ("s", "es", "mente")

    def edit_costs(self) -> dict[str, float]:
        """Leaving out an accent is far likelier than any other slip, so it costs little."""
        return {f"{letter}>{unicodedata.normalize('NFD', letter)[0]}": 1.0 for letter in ACCENTED}
