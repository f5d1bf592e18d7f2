"""Asks a model what it holds: the next word, random text, and n-grams that fit a pattern."""
