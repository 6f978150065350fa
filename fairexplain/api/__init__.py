"""The verbs and their results, which join the engines to the workspace.

A front end uses the public names, and those that ``__init__.pyi`` lists here. These are internal.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
