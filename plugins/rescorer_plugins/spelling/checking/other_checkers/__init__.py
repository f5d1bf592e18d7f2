"""What a project has told codespell, typos or cspell to pass over, by each tool's own rules."""
