"""Runs the `miner` command from a checkout."""

from miner.commands import main

if __name__ == "__main__":
    main()
