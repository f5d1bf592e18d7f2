from rescorer.plugin_api import CorrectionApplication, Language


class Portuguese(Language):
    """Portuguese, as it is written in Brazil and in Portugal."""

    name = "Portuguese"
    model = "pt"
    # These tell its sentences from English ones, so words such as a, do and no are left out.
    common_words = frozenset(
        """
        o os de da das dos em na nas nos um uma que e é não para com por se ao mais mas foi são
        ele ela eles eu você seu sua ou ser quando muito já está também só pelo pela até isso
        entre depois sem mesmo tem este esta esse essa como pode meu minha
        """.split()
    )
    sample = "O trem já saiu da estacao."

    def corrector(self, only_homophones: bool) -> CorrectionApplication:
        # This class is loaded for every check, and its corrector only for Portuguese text.
        from rescorer.plugin_api import NoisyChannel
        from rescorer_portuguese.spelling import PortugueseOrthography

        return NoisyChannel(PortugueseOrthography(), only_homophones)
