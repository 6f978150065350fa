"""skops, imported without torch and dask, which would take seconds.

skops lists scikit-learn's estimators by importing each of its packages, and passes over one that
fails. Two of those only adapt other libraries' arrays.
"""

import sys

_ADAPTERS = {f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask")}

_hidden = _ADAPTERS - sys.modules.keys()
sys.modules.update(dict.fromkeys(_hidden))  # type: ignore[arg-type]
try:
    from skops.io import dumps, get_untrusted_types, loads
finally:
    for _name in _hidden:
        del sys.modules[_name]

__all__ = ["dumps", "get_untrusted_types", "loads"]
