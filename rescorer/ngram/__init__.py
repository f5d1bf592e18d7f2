"""The n-gram engine: from text to counts, to probabilities, to tables that score text."""
