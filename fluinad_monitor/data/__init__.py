"""Preparing training text: cleaning it, hardening it, and mixing an old domain back in."""
