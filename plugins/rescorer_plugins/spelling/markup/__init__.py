"""The kinds of document that `check` reads. Each finds the prose with a real parser."""
