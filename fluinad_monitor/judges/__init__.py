"""The slow models that judge meaning, and the lane that runs them beside training."""
