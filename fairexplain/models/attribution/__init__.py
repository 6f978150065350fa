"""Shapley values of a model's columns, on its additive scale and against a fixed background."""
