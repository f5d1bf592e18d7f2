"""The spellings that are wrong in American or in British English, for `--lang en-US` or `en-GB`."""

import re
from collections.abc import Mapping

from rescorer_plugins.languages.en.dictionaries import BRITISH

# The table has these as British, and Americans write them too.
_ALSO_AMERICAN = re.compile(
    "aesthet|analyses|paralyses|catalyses|analogue|archaeolog|(battle)?axe|(mini)?bus|dialogue|gases"
    "|gaug|(epi|mono|pro|trave)logue|glamour|tonne|worshipp|likeable|omelette|accoutre|bingeing"
    "|sheikh|moustach|cancellation|phoney|louvre|epaulette|judgement|discs?$|fillet|wooll[iy]"
)
# The table has these as American, and each is right in some sense in Britain too.
_ALSO_BRITISH = re.compile(
    r"(program|check|meter|micrometer|licens|practic|tire|curb|stor(y|ie)|disk|dialog|analog|draft"
    r"|filter|ton|gram|kilogram|milligram|jail|math|artifact|judgment|aging|connection|inflection"
    r"|encyclopedi|medieval|fet(us|al|id)|sulf|wagon|yogurt|siphon|install|instill|bias|groin|gyps"
    r"|griffin|gluing|balk|almanac|chimera|eon|primeval|prolog|likable|humorous|ax|bus|gag|gass"
    r"|misspell|pummel(?!e|i)|bev(y|ie)|banister|caliper|phony|recognizance|bougainvillea|pizzazz"
    r"|presidium|sheik|pouf|filet|jail(bird|break)|binging|sulf(at|id|urous))"
    r"(e|s|es|ed|ing|d|a|as|c|er|ers|ate|ide|ur|y|ies)?"
)


def other_spellings(locale: str) -> Mapping[str, str]:
    region = re.split("[-_]", locale.upper())[-1]
    if region == "US":
        return {word: usual for word, usual in BRITISH.items() if not _ALSO_AMERICAN.match(word)}
    if region in ("GB", "UK"):
        return {
            usual: word for word, usual in BRITISH.items() if not _ALSO_BRITISH.fullmatch(usual)
        }
    return {}
