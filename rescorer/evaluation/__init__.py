"""How well a ranking does."""
