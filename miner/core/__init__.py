"""The data types and helpers that every layer uses."""
