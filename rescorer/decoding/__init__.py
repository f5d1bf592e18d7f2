"""Lattices of alternative words, and searches for their best paths under an n-gram model."""
