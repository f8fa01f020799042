"""Copies of a store, for those who read while a writer holds it."""
