"""Experiments: from a config.yaml to a report of accuracy beside perplexity."""
