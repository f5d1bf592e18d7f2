"""From the word lattices of HTK, Sphinx and Kaldi to candidates with timed words."""
