"""Reads candidate lists, and the files of references and sources that go with them."""
