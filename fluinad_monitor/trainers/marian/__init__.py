"""All that the monitor knows of Marian."""
