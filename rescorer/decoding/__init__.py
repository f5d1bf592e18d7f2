"""Searches with an n-gram model for the best ways through a set of alternatives."""
