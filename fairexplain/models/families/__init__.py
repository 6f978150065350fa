"""The model families. A new one is a module with a ``FAMILY``, named in the list below."""

from importlib import import_module

from fairexplain.models.families.family import Family

_MODULES = ["logistic", "gradient_boosting", "random_forest", "mlp", "linear_svc", "sensei"]

FAMILIES: dict[str, Family] = {
    name: import_module(f"{__name__}.{name}").FAMILY for name in _MODULES
}
