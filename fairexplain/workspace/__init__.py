"""The SQLite store. Datasets, models, studies and jobs are records of their own.

Each module's functions take an open connection, so that a caller can join them in one transaction.
"""
