"""What `import miner` offers: opening a store, filling it, asking it, and mining without one."""
