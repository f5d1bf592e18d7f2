"""Reads transcripts and references of every form, and writes a transcript again with edits."""
