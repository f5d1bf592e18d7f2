"""Recognises the binary files that users give in place of text, which no encoding would help."""

import re

_ARCHIVE = "an archive. Unpack it, and give the text files inside."
_AUDIO = "audio. Give the text that a recogniser makes of it."
_DOCUMENT = "a document or a spreadsheet. Export it as plain text or CSV."
_DATA = "binary data. Export it as text, with the program that wrote it."
_KINDS = {
    rb"PK\x03\x04.*(\[Content_Types\]\.xml|vnd\.oasis\.opendocument|xl/|word/)": _DOCUMENT,
    rb"%PDF-\d|\xd0\xcf\x11\xe0": _DOCUMENT,
    rb"RIFF....WAVE|fLaC[\0\x80]|OggS\0|ID3[\2-\4]|NIST_1A\n": _AUDIO,
    # These are NumPy's files, PyTorch's, pickles, HDF5, Parquet, and Kaldi's binary archives.
    rb"\x93NUMPY|PK\x03\x04.{26}\S*\.(npy|pkl)|\x80[\2-\5][\x8a\x95}\](cX]": _DATA,
    rb"\x89HDF|PAR1\x15|[!-~]+ \0B[A-Z\4]": _DATA,
    rb"PK\x03\x04|7z\xbc\xaf|\x28\xb5\x2f\xfd|.{257}ustar[\0 ][0 ][0\0]": _ARCHIVE,
    rb"\x89PNG|\xff\xd8\xff": "an image. Give a text file.",
}


def binary_kind(head: bytes) -> str | None:
    """Return advice for an error message if a file's first bytes show that it is not text."""
    for pattern, kind in _KINDS.items():
        if re.match(pattern, head[:8192], re.DOTALL):
            return f"this is not text but {kind}"
    return None
