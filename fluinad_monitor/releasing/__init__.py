"""From a run to the one model that ships: `select`, `blend` and `release`."""
