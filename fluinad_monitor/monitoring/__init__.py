"""Following a training run: launching, scoring each checkpoint and acting on it."""
