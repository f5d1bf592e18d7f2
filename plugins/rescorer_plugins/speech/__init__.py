"""Decodes the output of speech recognisers: CTC frames and word lattices. See docs/decoding.md."""
