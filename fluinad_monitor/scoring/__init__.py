"""From translations to labelled segments and rates."""
