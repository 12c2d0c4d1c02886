"""All that the monitor knows of Sockeye. The part that runs inside it is `fluinad_hooks`."""
