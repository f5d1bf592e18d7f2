"""Turns a corpus, or a file of counts, into sorted counts of its n-grams."""
