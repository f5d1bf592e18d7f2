"""Text correction: a text becomes a lattice, whose arc posteriors choose the edits."""
