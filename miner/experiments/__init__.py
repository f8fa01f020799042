"""Synthetic streams, and trials that measure each method against the truth."""
