"""The demo and its synthetic translation task."""
