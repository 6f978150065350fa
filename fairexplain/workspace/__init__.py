"""The SQLite store. Datasets, models, studies and jobs each have their own rows.

Each module's functions take an open connection, so that a caller can join them in one transaction.
"""
