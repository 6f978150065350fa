"""Loading the compiled kernel.

``python -m fairexplain.recourse.compiler`` compiles it, TreeSHAP and the verifier ahead of
their first use.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from fairexplain.jit import announced


@cache
def load_kernel() -> None:
    with announced("Compiling the exact solver. This takes up to a minute, and happens only once."):
        for module in ("freezing", "traversal"):
            import_module(f"fairexplain.recourse.kernel.{module}")


if __name__ == "__main__":
    from fairexplain.models.attribution.tree_shap import load_tree_shap
    from fairexplain.verification.kernel import load_verifier

    load_kernel()
    load_tree_shap()
    load_verifier()
