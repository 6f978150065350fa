"""The search for alternatives: its form, and its results."""
