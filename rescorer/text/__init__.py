"""Functions on strings that need no model and no file."""
