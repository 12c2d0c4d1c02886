"""What is known of each language: its words for numbers, units, places and negation."""
