"""A spelling corrector for languages that are written in letters, with spaces between words."""
