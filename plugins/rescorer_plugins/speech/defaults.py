"""The defaults that the help shows, so this module must stay quick to import."""

CANDIDATES = 10
"""The length of the lists that decoding gives."""
