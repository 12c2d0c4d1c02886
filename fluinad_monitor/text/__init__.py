"""Turning sentences into tokens and arrays."""
