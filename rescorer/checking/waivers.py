"""The comments by which a document asks for a line to be passed over."""

import re
from collections.abc import Iterator

from rescorer.checking.findings import Finding
from rescorer.checking.positions import Positions

_WAIVER = re.compile(r"rescorer: ?ignore(-next-line)?(?!\w|-\w)", re.IGNORECASE)
_QUOTED_WAIVER = re.compile(
    rf"`[^\w`\n]{{0,9}}{_WAIVER.pattern}(?=[^\w`\n]{{0,9}}`)", re.IGNORECASE
)


def unwaived(document: str, findings: list[Finding]) -> Iterator[Finding]:
    """Drop the findings on waived lines. A waiver that is quoted as code has no effect."""
    waivers = [*_WAIVER.finditer(document)]
    if not waivers:
        return iter(findings)
    position = Positions(document).position
    code = {found.end() for found in _QUOTED_WAIVER.finditer(document)}
    waived = {position(w.start())[0] + bool(w[1]) for w in waivers if w.end() not in code}
    # The word "rescorer" that starts a waiver is in no dictionary, and must not be reported.
    own = {waiver.start() for waiver in waivers}
    return (f for f in findings if f.start not in own and position(f.start)[0] not in waived)
