"""The compiled part of branch and bound. It knows arrays and numbers, and no model or table.

Importing its modules compiles them, or reads them from numba's cache. See ``recourse/compiler.py``.
"""
