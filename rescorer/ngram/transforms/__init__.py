"""Makes new models from existing ones, by mixing and by pruning."""
