"""A run: its history and kept weights, and the decisions that follow from its records."""
