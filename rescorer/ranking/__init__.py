"""From candidate lists to features, to weights, to a ranking."""
