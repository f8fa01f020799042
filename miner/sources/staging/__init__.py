"""Holds the rows of whole tables until all are read, and puts their baskets in order."""
