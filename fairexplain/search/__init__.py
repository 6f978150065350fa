"""The search for models that trade balanced accuracy against fairness."""
