"""What a run leaves in its model folder."""
