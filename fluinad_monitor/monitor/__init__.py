"""The one loop (score, record, decide, publish), and the two ways to feed it."""
