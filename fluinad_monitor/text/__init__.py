"""From sentences to tokens and arrays."""
