"""From users' files to tokens."""
