"""Measures of how a model treats people and groups."""
