"""Bytes, Arrow and Python objects to batches of baskets."""
