"""Questions about a store. Nothing here writes."""
