"""Ranks candidate lists by a weighted sum of features, and tunes the weights."""
