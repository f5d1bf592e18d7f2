"""The one pipeline from a document, through its markup, to findings.

It serves `check`, `correct`, the language server, the ispell pipe and HTTP.
"""
