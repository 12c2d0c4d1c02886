"""Building the commands that results offer as a next step."""
