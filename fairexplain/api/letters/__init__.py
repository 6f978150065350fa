"""Letters to the people whom a model refuses: one, or everyone's."""
