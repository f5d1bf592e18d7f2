"""The one checker behind `check`, the language server, the ispell pipe and HTTP."""
