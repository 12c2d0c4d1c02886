"""Pure decisions over a run's history: when to stop and what to select."""
