"""Proofs about a model for everyone who could apply: any values within the data's ranges.

A search only ever gives a bound and a candidate. A candidate counts once the model confirms it.
"""
