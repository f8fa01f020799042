"""Turns each delivery of baskets into one commit of the store."""
