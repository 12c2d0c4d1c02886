"""Why segments fail, which training pairs are bad, and how far the flags can be trusted."""
