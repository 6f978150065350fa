"""A case: a model, its rule, its people and its settings, resolved once before any computing."""
