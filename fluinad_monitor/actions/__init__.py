"""The calls that work on a model folder, whichever trainer made it."""
