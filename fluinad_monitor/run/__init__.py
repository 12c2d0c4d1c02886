"""A run's folder: its history, its settings and its kept weights."""
