"""The report, and the summaries that commands print."""
