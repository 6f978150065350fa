"""Recourse for many people: a short finding for each, and the tables over them."""
