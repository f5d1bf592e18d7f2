"""Stores the probabilities and back-off weights of a model, and looks them up."""
