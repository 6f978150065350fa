"""Studies: making one, its search job, and what can be read from it."""
