"""Why segments fail, and how far the flags can be trusted."""
