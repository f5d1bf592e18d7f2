"""Turns text in one script into another, as an input method turns pinyin into characters."""
