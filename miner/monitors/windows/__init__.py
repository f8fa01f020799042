"""Which baskets a monitor counts: the newest so many, or those of the newest periods."""
