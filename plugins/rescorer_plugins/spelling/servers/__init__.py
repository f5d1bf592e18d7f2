"""Protocols over the checker: the language server, the ispell pipe and HTTP."""
