"""Koh and Shin's two algorithms as printed, for comparison."""
