"""Scripts that build the shipped data."""
