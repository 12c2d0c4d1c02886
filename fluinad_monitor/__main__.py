"""`python -m fluinad_monitor`, which is how torchrun starts the command."""

from fluinad_monitor.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
