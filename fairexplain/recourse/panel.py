"""A panel: several models of the same decisions, for when only samples are at hand."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.schema import as_tuple, is_among, levels_in
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.decision import REFERRED
from fairexplain.models.searched import SearchedModel


@dataclass(frozen=True, eq=False)
class Panel:
    """Named models, with the rows that give ranges and the held-out rows that score them."""

    models: Mapping[str, Model] = field(repr=False)
    data: Dataset
    people: pd.DataFrame = field(repr=False)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """One column a model, indexed as ``people``."""
        columns = {name: model.predict(self.people) for name, model in self.models.items()}
        return pd.DataFrame(columns, index=self.people.index)

    @property
    def is_regression(self) -> bool:
        has_classes = any(model.classes_ is not None for model in self.models.values())
        return self.data.is_regression and not has_classes

    @cached_property
    def scores(self) -> pd.DataFrame:
        """One row a model: accuracy, precision and recall, or for regressors their errors and R².

        Precision and recall are those of the favorable outcome or, with none named, the mean over
        classes.
        """
        from sklearn import metrics

        truth, predictions = self._known()
        favorable, rows = self.data.favorable, {}
        wanted = (
            () if favorable is None else (*as_tuple(favorable), Outcome.of(self.data).favorable)
        )
        for name, predicted in predictions.items():
            if self.is_regression:
                rows[name] = {
                    "mean_absolute_error": metrics.mean_absolute_error(truth, predicted),
                    "root_mean_squared_error": metrics.root_mean_squared_error(truth, predicted),
                    "r2": metrics.r2_score(truth, predicted),
                }
                continue
            pair = [
                x.astype(str) if favorable is None else is_among(x, wanted)
                for x in (truth, predicted)
            ]
            precision, recall, *_ = metrics.precision_recall_fscore_support(
                *pair, average="macro" if favorable is None else "binary", zero_division=np.nan
            )
            accuracy = (truth == predicted).mean()
            rows[name] = {"accuracy": accuracy, "precision": precision, "recall": recall}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")

    @cached_property
    def confusions(self) -> dict[str, pd.DataFrame]:
        """For each classifier, people by true outcome (rows) and by prediction (columns)."""
        truth, predictions = self._known()
        if self.is_regression:
            return {}
        tables = {}
        for name, predicted in predictions.items():
            labels = list(dict.fromkeys([*levels_in(truth), *levels_in(predicted)]))
            table = pd.crosstab(truth.to_numpy(), predicted.to_numpy())
            table = table.reindex(index=labels, columns=labels, fill_value=0)
            tables[name] = table.rename_axis(index="true", columns="predicted")
        return tables

    @cached_property
    def disagreement(self) -> pd.DataFrame:
        """For each pair, the Hamming distance: the share of people on whom they differ.

        For regressors it is the mean absolute difference.
        """
        x = self._as_outcomes.to_numpy(float if self.is_regression else object)
        first, second = x[:, :, None], x[:, None, :]
        apart = np.abs(first - second) if self.is_regression else first != second
        return pd.DataFrame(apart.mean(axis=0), index=[*self.models], columns=[*self.models])

    def has_own_labels(self, model: Model) -> bool:
        """Whether the model's favorable decision is not the data's favorable outcome."""
        if isinstance(model, SearchedModel) and model.outcome.target == self.data.target:
            return False
        pair = model.favorable, self.data.favorable
        return self.data.target is not None and None not in pair and pair[0] != pair[1]

    @cached_property
    def _as_outcomes(self) -> pd.DataFrame:
        """The models' predictions, in the data's labels. A referral counts as not approved."""
        table = self.predictions.copy()
        for name, model in self.models.items():
            if model.has_policy and model.classes_ is not None:
                favorable = as_tuple(model.favorable)
                refusal = next(c for c in model.classes_.tolist() if c not in favorable)
                table[name] = [refusal if each == REFERRED else each for each in table[name]]
            if self.has_own_labels(model):
                outcome = Outcome.of(self.data)
                labels = {True: outcome.favorable, False: outcome.other}
                table[name] = table[name].isin(as_tuple(model.favorable)).map(labels)
        return table

    def _known(self) -> tuple[pd.Series, pd.DataFrame]:
        """The true outcomes and the predictions, for the people whose outcome is known."""
        target = self.data.target
        if target not in self.people or self.people[target].isna().all():
            raise FairexplainError(
                "Scoring a panel needs people with a known outcome. Name the data's target."
            )
        known = self.people[target].notna().to_numpy()
        truth = self.people.loc[known, target].astype(object).infer_objects()
        predictions = self._as_outcomes[known]
        if not self.is_regression and not set(levels_in(truth)) <= self._labels():
            # A study's model knows the favorable class and "the rest".
            outcome = Outcome.of(self.data) if self.data.favorable is not None else None
            rest = self._labels() - {outcome.favorable} if outcome else set()
            if outcome and len(rest) == 1:
                is_favorable = truth.isin(as_tuple(outcome.labels))
                truth = is_favorable.map({True: outcome.favorable, False: rest.pop()})
        return truth, predictions

    def _labels(self) -> set[object]:
        alike = [model for model in self.models.values() if not self.has_own_labels(model)]
        declared = [model.classes_.tolist() for model in alike if model.classes_ is not None]
        return set(self._as_outcomes.to_numpy(object).ravel()).union(*declared)
