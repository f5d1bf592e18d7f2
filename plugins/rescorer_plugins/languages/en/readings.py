"""Rules that recognise correct English which an n-gram model would take for a slip.

Each function takes the rest of the word's clause, in lower case and with single spaces.
"""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EMPHATIC = _words(
    "blah bye do far ha had her long many much no really so that very way well yeah yes"
)
_PARTICLES = _words("about across along around by down in off on out over through up")
_PREPOSITIONS = _words("against as at for from into like to with")
_AUXILIARIES = _words(
    "am are can could did does has have is may might must should was were will would"
)
_OBJECTS = _words("it this these those you")
_CONJUNCTIONS = _words(
    "and as because but if or since so that unless until when where whether while"
)

# These words leave a gap later in their clause, so that a verb or a preposition can come last.
_GAP = r"\b(?:wh(?:at|o|om|ich|ere)(?:ever)?|whose|how|(?:every|any|some|no)thing)\b|^all\b"
_SUBJECT = r"(?:i|you|he|she|it|we|they|there)\b"
_DETERMINER = r"(?:the|an?|any|each|every|this|my|your|its|our|their)"
# A relative clause shows by its `that`, or by a subject straight after a noun.
_RELATIVE = rf"\w \w+ that\b|\w {_SUBJECT}|\b{_DETERMINER} \w+ {_DETERMINER}\b"
_ENDS_IN_AUXILIARY = re.compile(rf"(?:{_GAP}|{_RELATIVE})(?: \S+){{0,5}}$")
_ENDS_IN_PREPOSITION = re.compile(rf"{_GAP}|{_RELATIVE}|\bto \w+$")
_NEW_CLAUSE = re.compile(r".*\b(?:because|but|(?:in|so|such|note|means?|ensures?) that) ")
# After these verbs, `in` and `on` are always prepositions.
_NO_PARTICLE = re.compile(
    r"\b(?:results?|resulted|(?:stor|defin|describ|specifi|list|contain|bas|us)ed|found|available"
    r"|depend(?:s|ing)?|rel(?:y|ies))(?: \w+ly)?$"
)
_STARTS_CLAUSE = re.compile(rf"{_SUBJECT}|that\b|because\b")

# These phrases can stand almost anywhere, even after the preposition that they start with.
_ASIDE = re.compile(
    r"(?:of course|for (?:example|instance|now)|at (?:all|least|first|once)|as (?:well|usual)"
    r"|in (?:fact|general|particular)|to (?:begin|start) with)\b"
)
# Next to these words, `a` is more likely a letter that names something than an article.
_BEFORE_LETTER = _words("let letter option variable")
_AFTER_LETTER = _words("and are equals exceeds is or")

_ADVERBIAL = re.compile(
    rf"(?:{_DETERMINER}|that|last|next|all|one|some) (?:\w+ ){{0,2}}"
    r"(?:time|moment|second|minute|hour|day|morning|afternoon|evening|night|week|weekend|month|year"
    r"|spring|summer|autumn|winter|way)s?\b(?!')"
)
_TAKES_INFINITIVE = re.compile(r"\b(?:ha(?:ve|s|d)|want\w*|need\w*|going|used|able|supposed)$")
_TAKES_OF = re.compile(
    r"\b(?:one|some|all|any|each|none|most|many|both|out|instead|because|number|kind|sort|part|lots?"
    rf"|{_DETERMINER} (?:list|set|end|rest|couple|name|type|value))$"
)


def may_repeat(before: str, word: str, after: str) -> bool:
    """Say whether a word may end one phrase and start the next, as in `what it is is a cache`."""
    if word in _EMPHATIC:
        return True
    if before.endswith(" as") and word in ("is", "was"):  # The code as is is correct.
        return True
    if not before or before.rpartition(" ")[2] in _CONJUNCTIONS:
        return False
    if _ASIDE.match(f"{word} {after}"):
        return True
    before = _NEW_CLAUSE.sub("", before)
    if word in _AUXILIARIES:
        is_framing = word in ("is", "was") and _STARTS_CLAUSE.match(after)  # The thing is is that
        return bool(is_framing or _ENDS_IN_AUXILIARY.search(before))
    if word in _PARTICLES and not _NO_PARTICLE.search(before):
        return True
    if word in _PARTICLES | _PREPOSITIONS:
        return bool(_ENDS_IN_PREPOSITION.search(before))
    return word in _OBJECTS


def may_be_letter(before: str, after: str) -> bool:
    """Say whether an `a` between two words may be a name, as in `let a equal 1`."""
    return before in _BEFORE_LETTER or after in _AFTER_LETTER


def may_stand(before: str, word: str, after: str) -> bool:
    """Say whether `too` or `off` is grammatical where `to` or `of` would be commoner."""
    if word == "off":
        return not _TAKES_OF.search(before)
    ends_clause = after[:1] in "(["
    return bool(ends_clause or _ADVERBIAL.match(after)) and not _TAKES_INFINITIVE.search(before)
