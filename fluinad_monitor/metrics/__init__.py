"""Pure scoring functions: arrays in, arrays out."""
