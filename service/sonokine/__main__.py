"""`python -m sonokine`, as torchrun starts it."""

from sonokine.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
