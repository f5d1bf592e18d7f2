"""Turns counts into probabilities and back-off weights, with a smoothing plugin."""
