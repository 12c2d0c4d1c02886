"""The detector against people's judgments, beside the published figures."""
