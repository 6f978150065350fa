"""Counterfactuals: every smallest change that turns a decision, or a proof that there is none."""
