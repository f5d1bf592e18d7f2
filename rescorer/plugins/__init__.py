"""What plugins must do, how they are found, and how a model is loaded through them."""
