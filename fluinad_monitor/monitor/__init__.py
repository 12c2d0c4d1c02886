"""The one loop (score, record, decide, publish), and its face for any training loop."""
