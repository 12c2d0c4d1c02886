"""From translations to labelled segments, rates and records."""
