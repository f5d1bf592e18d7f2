"""Runs the experiment in a config.yaml, and reports task accuracy beside perplexity."""
