"""Adapters: how to read each library's feature names, and get its predictions."""

from __future__ import annotations

from typing import Any

from fairexplain.models.adapters.adapter import Adapter
from fairexplain.models.adapters.catboost import CatBoostModel
from fairexplain.models.adapters.fairlearn import Reduction, Thresholder
from fairexplain.models.adapters.interpret import is_ebm
from fairexplain.models.adapters.lightgbm import LightGBMBooster
from fairexplain.models.adapters.onnx import OnnxGraph
from fairexplain.models.adapters.scikit_learn import Estimator
from fairexplain.models.adapters.scorecards import OptbinningScorecard, PointsModel
from fairexplain.models.adapters.statsmodels import ArrayResults, FormulaResults
from fairexplain.models.adapters.xgboost import XGBoostBooster
from fairexplain.models.binning import is_scorecard
from fairexplain.models.onnx.model import OnnxModel
from fairexplain.models.parts import library_of
from fairexplain.models.points import PointsTable
from fairexplain.models.unrecorded import Unrecorded, complete


def adapter_for(estimator: Any, unrecorded: Unrecorded) -> Adapter:
    adapter = _choose(complete(estimator, unrecorded))
    adapter.levels = unrecorded.levels
    return adapter


def _choose(estimator: Any) -> Adapter:
    if isinstance(estimator, PointsTable):
        return PointsModel(estimator)
    if isinstance(estimator, OnnxModel):
        return OnnxGraph(estimator)
    if is_scorecard(estimator):
        return OptbinningScorecard(estimator)
    match library_of(estimator), type(estimator).__name__:
        case "lightgbm", "Booster":
            return LightGBMBooster(estimator)
        case "xgboost", "Booster":
            return XGBoostBooster(estimator)
        case "catboost", _:
            return CatBoostModel(estimator)
        case "interpret", _ if is_ebm(estimator):
            return Estimator(estimator)
        case "fairlearn", "ThresholdOptimizer" if hasattr(estimator, "estimator_"):
            return Thresholder(estimator)
        case "fairlearn", "ExponentiatedGradient" | "GridSearch" if hasattr(
            estimator, "predictors_"
        ):
            return Reduction(estimator)
        case "statsmodels", _ if hasattr(estimator, "model"):
            has_formula = getattr(estimator.model, "formula", None) is not None
            return FormulaResults(estimator) if has_formula else ArrayResults(estimator)
        case "sklearn" | "lightgbm" | "xgboost" | "imblearn", _:
            return Estimator(estimator)
    return Adapter(estimator)
