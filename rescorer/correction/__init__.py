"""From a text to a lattice, to posteriors, to edits."""
