"""The defaults that the help shows, so this module must stay quick to import."""

CANDIDATES = 10
"""The length of the lists that decoding gives."""
FORMAT_BY_EXTENSION = {".ctm": "ctm", ".srt": "srt", ".vtt": "vtt", ".trn": "trn"}
