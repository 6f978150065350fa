"""Choose a model on accuracy and individual fairness, audit it, and find each person's way out.

The names in ``__all__``, which ``__init__.pyi`` lists, are the public surface. Everything in a
submodule is internal.
"""

import lazy_loader as _lazy

# It guards forks, and must do so before any verb is imported.
from fairexplain import concurrency as _concurrency  # noqa: F401

__version__ = "0.3.0"

# A name's module loads when the name is first used, which keeps `import fairexplain` instant.
__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
