"""What a run shows while it trains: tables, TensorBoard and trackers."""
