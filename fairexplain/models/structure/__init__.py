"""A model's structure, for exact solvers: a column-wise encoding, then layers or a sum of trees.

A false proof is the worst fault that recourse can have. So only exact library types that are known
to behave are read. A subclass, a patched object or an unknown step makes the model a black box.
"""
