"""A small network that says how well a word fits between the words on both sides of it."""
