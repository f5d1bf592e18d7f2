"""Neural language models of our own: their training, their file, and mixtures with them."""
