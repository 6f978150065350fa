"""Loading the compiled kernel.

``python -m fairexplain.recourse.compiler`` compiles it, TreeSHAP and the verifier ahead of
their first use.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module

from fairexplain.jit import announced, load_if_compiled, warm_up


@cache
def load_kernel() -> None:
    with announced("Compiling the exact solver. This takes up to a minute, and happens only once."):
        for module in ("freezing", "traversal"):
            import_module(f"fairexplain.recourse.kernel.{module}")


def load_compiled() -> None:
    """Load all that has been compiled before, so that its first use is quick."""
    warm_up()
    for load in _loaders():
        load_if_compiled(load)


def _loaders() -> list[Callable[[], None]]:
    from fairexplain.models.attribution.tree_shap import load_tree_shap
    from fairexplain.verification.kernel import load_verifier

    return [load_kernel, load_tree_shap, load_verifier]


if __name__ == "__main__":
    for each in _loaders():
        each()
