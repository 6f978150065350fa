"""A study's data, split and encoded once, and the fitting and scoring of one configuration."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property, ignore_warnings
from fairexplain.datasets.codebook import Codebook, without_codes
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.derived import derived_in, moved_by
from fairexplain.datasets.groups import Bands, gap_groupings, group_labels, is_banded
from fairexplain.datasets.policy import Groups, band_middles
from fairexplain.datasets.schema import Level, levels_in
from fairexplain.datasets.splits import Split
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError
from fairexplain.models.encoding import Encoder
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Params, Training, is_balanced
from fairexplain.models.monotone import monotone_constraints
from fairexplain.models.searched import OperatingPoint, SearchedModel, VariedRows, VariedScores
from fairexplain.search.lockout import (
    LockoutSurvey,
    Part,
    Standings,
    require_open_to_people,
    settle_candidates,
)
from fairexplain.search.scoring import Candidate, People, rules_to_try, score_rules
from fairexplain.search.spec import Spec


class _Fold(NamedTuple):
    training: Training
    scored: VariedRows
    encoder: Encoder


class Evaluator:
    """Making one checks the specification against the data. Encoding waits until it is needed."""

    #: Slow to import, and needed by most fits.
    library = "sklearn.ensemble"

    def __init__(self, data: Dataset, spec: Spec, split: Split) -> None:
        self.data, self.spec, self.split = (data := data.collapsed), spec, split
        self.outcome = Outcome.of(data)
        self.truth, self.known = self.outcome.truth(data.frame), self.outcome.known(data.frame)
        self.features = _features(data, spec)
        fitted = data.frame[data.features].iloc[split.fitted_finally()]
        self._codebook = spec.grouping_codebook(data)
        if spec.group_rules >= 3:
            fitted = _without_special_codes(fitted, spec, self._codebook)
        values = _banded_values(fitted, spec.bands) | (spec.values or {})
        self.variants = Variants.of(fitted, spec.sensitive, proxy=spec.proxy, values=values)
        require_open_to_people(data, spec)

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder of the models that the study hands out."""
        return Encoder.fit(self.data.frame[self.features].iloc[self.split.fitted_finally()])

    @cached_property
    def lockout(self) -> LockoutSurvey:
        """The validation people on whom every candidate's ``locked_out`` is measured."""
        return self.draw_survey("validation")

    def draw_survey(self, part: Part) -> LockoutSurvey:
        def label_groups(rows: np.ndarray) -> pd.DataFrame:
            return self.group_labels(self.data.frame.iloc[rows])

        return LockoutSurvey.draw(self.data, self.spec, self.split, part, label_groups)

    @cached_property
    def folds(self) -> list[_Fold]:
        folds = []
        for fold in range(self.split.folds):
            fitted = self.split.fitted_for(fold)
            encoder = Encoder.fit(self.data.frame[self.features].iloc[fitted])
            scored = self.data.frame.iloc[self.split.scored_in(fold)]
            varied = VariedRows(scored, encoder, self.variants)
            folds.append(_Fold(self._training(fitted, encoder), varied, encoder))
        return folds

    def evaluate(
        self, model: str, params: Params, rules: Sequence[OperatingPoint] | None = None
    ) -> tuple[list[Candidate], Any]:
        """Each rule's validation scores, pooled over the folds, and with one fold its scorer.

        Given ``rules`` are those of a stored trial, whose people are not settled again.
        """
        parts, fits = [], []
        settles = rules is None and self.spec.recourse is not None
        for fold in self.folds:
            scorer = self._fit(model, params, fold.training)
            parts.append(fold.scored.score(scorer))
            if settles:
                fit = fold.encoder, scorer, self.variants, self.outcome
                fits.append(SearchedModel(*fit, OperatingPoint()))
        scores = VariedScores(
            np.concatenate([part.own for part in parts]),
            np.concatenate([part.varied for part in parts]),
            np.concatenate([part.average for part in parts]),
            parts[0].log_odds,
        )
        if not np.isfinite(scores.average + scores.own).all():
            raise FairexplainError("Training diverged: the model's scores are not finite numbers.")
        if rules is None:
            base_rate = self.truth[self._with_outcome(self.split.fitted_finally())].mean()
            rules = rules_to_try(self.spec, self._scored, 0.5 if is_balanced(params) else base_rate)
        candidates = score_rules(scores, self._scored, rules, self.spec)
        if settles:
            candidates = self._with_lockouts(candidates, fits)
        return candidates, scorer if len(parts) == 1 else None

    def _with_lockouts(
        self, candidates: Sequence[Candidate], fits: Sequence[SearchedModel]
    ) -> list[Candidate]:
        """Each person is settled under the fit of the fold that they are scored in."""
        survey, rules = self.lockout, [candidate.rule for candidate in candidates]
        folds = [settle_candidates(each, fits[k], rules) for k, each in survey.reaches.items()]
        return [
            Candidate(
                each.rule,
                {**each.scores, **survey.measure(Standings.joined([f[each.rule] for f in folds]))},
            )
            for each in candidates
        ]

    def refit(
        self, model: str, params: Params, rules: Sequence[OperatingPoint]
    ) -> tuple[list[Candidate], Any]:
        """A stored trial again: its rules' validation scores, and the scorer to hand out."""
        candidates, scorer = self.evaluate(model, params, rules)
        if scorer is None:
            final = self._training(self.split.fitted_finally(), self.encoder)
            scorer = self._fit(model, params, final)
        return candidates, scorer

    def model(self, scorer: Any, rule: OperatingPoint) -> SearchedModel:
        one_hot = self.data.codebook.one_hot
        return SearchedModel(self.encoder, scorer, self.variants, self.outcome, rule, one_hot)

    def test(self, model: SearchedModel) -> dict[str, float]:
        rows, rule = self.split.rows("test"), model.point
        varied = VariedRows(self.data.frame.iloc[rows], self.encoder, self.variants)
        (tested,) = score_rules(varied.score(model.scorer), self._people(rows), [rule], self.spec)
        if self.spec.recourse is None:
            return dict(tested.scores)
        survey = self.draw_survey("test")
        return {**tested.scores, **survey.measure(survey.settle(model))}

    def groupings(self, frame: pd.DataFrame) -> list[np.ndarray]:
        """For some of its rows, the groupings over which a gap is the widest."""
        return list(gap_groupings(self.group_labels(frame)).values())

    def group_labels(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For some of its rows, each person's group under each attribute, by the study's bands."""
        return group_labels(frame, self.spec.sensitive, self.spec.bands, self._codebook)

    @cached_property
    def _scored(self) -> People:
        return self._people(self.split.scored())

    def _people(self, rows: np.ndarray) -> People:
        frame = self.data.frame.iloc[rows]
        groupings, groups = self.groupings(frame), Groups(self.group_labels(frame))
        own, affected = self.variants.own(frame), self.variants.affected(frame)
        return People(self.truth[rows], self.known[rows], groupings, own, affected, groups)

    def _with_outcome(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.known[rows]]

    def _training(self, rows: np.ndarray, encoder: Encoder) -> Training:
        rows = self._with_outcome(rows)
        frame = self.data.frame.iloc[rows]
        sensitive = frame[list(self.spec.sensitive)]
        return Training(
            encoder.transform(frame),
            self.truth[rows],
            Encoder.fit(sensitive).transform(sensitive),
            encoder.outputs(self.spec.sensitive),
            {
                int(encoder.outputs([name])[0]): sign  # a later output only marks a gap
                for name, sign in monotone_constraints(self.spec.directions).items()
                if name in encoder.features
            },
        )

    def _fit(self, model: str, params: Params, training: Training) -> Any:
        with ignore_warnings():  # a poor fit shows in its scores
            return FAMILIES[model].fit(training, params, self.spec.seed)


def _without_special_codes(
    frame: pd.DataFrame, spec: Spec, codebook: Codebook | None
) -> pd.DataFrame:
    """Blank the special codes of the attributes in bands, so that none is tried as a number."""
    banded = [
        name
        for name in spec.sensitive
        if name in frame and spec.bands.get(name) != "each"
        if name in spec.bands or is_banded(frame[name])
    ]
    return frame.assign(**without_codes(frame[banded], codebook or Codebook()))


def _banded_values(frame: pd.DataFrame, bands: Bands) -> dict[str, Sequence[Level]]:
    """A value to try from each group of the attributes whose groups are stated."""
    group_labels(frame, list(bands), bands)  # refuses bands that do not suit their column
    return {
        name: levels_in(frame[name]) if isinstance(cut, str) else band_middles(frame[name], cut)
        for name, cut in bands.items()
        if cut != "fifths"
    }


def _features(data: Dataset, spec: Spec) -> list[str]:
    """The model's inputs: not the columns that define the split, nor what a proxy stands for.

    A column that is derived from a varied one is left out too, since no variant would move it.
    """
    splitting = {spec.split_time, spec.split_group}
    for name in [*spec.sensitive, *(spec.proxy or {})]:
        if name == data.target or name in splitting:
            role = "the target" if name == data.target else "the column that splits the rows"
            raise FairexplainError(f"{name!r} is {role}, so it cannot be sensitive or a proxy.")
    hidden = splitting | set(spec.sensitive if spec.proxy else ())
    derived = moved_by(
        derived_in(data.frame, data.codebook), [*spec.sensitive, *(spec.proxy or {})]
    )
    hidden |= {each.name for each in derived}
    return [name for name in data.features if name not in hidden]
