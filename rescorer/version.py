"""The version of the package, which its metadata, signatures, caches and clusters all use."""

__version__ = "0.3.0"
