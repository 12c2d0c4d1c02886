"""The commands that set models against each other, or against probes."""
