"""What runs inside the trainer: standard library only, Python 3.7 and later, and no public API."""
