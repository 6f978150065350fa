"""The JSON part of an exported study, and the checks that it must pass to be imported."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from fairexplain.case.settings import RULE, Settings
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.schema import Labels, Level
from fairexplain.search.alternatives.confirmation import DIFFERENCES, RECORDED
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.kinds import AnySpec
from fairexplain.search.scoring import SCORES, Candidate, TiltedPoint
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Trial

VERSION = 4
_Moment = Annotated[float, Field(gt=0, lt=4e9)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Spellings(_Part):
    cells: list[tuple[Level | None, str]]
    rows: str = ""


class _Reading(_Part):
    dropped_without_outcome: int = 0
    dropped_incomplete: int = 0
    fractions: list[str] = []
    found: dict[str, Any] = {}
    added_rows: int = 0
    extends_data: bool = False
    is_text: bool = False
    spellings: dict[str, _Spellings] = {}


class About(_Part):
    """A Dataset without its frame."""

    name: str
    target: str
    favorable: Labels
    sensitive: tuple[str, ...]
    actionable: tuple[str, ...]
    floors: tuple[float, float]
    units: dict[str, str]
    description: str
    notes: tuple[str, ...]
    date: str | None = None
    codebook: Codebook = Codebook()
    reading: _Reading
    #: The settings of its review that later rows are read with.
    review: dict[str, Any] = {}


class TestSetEvaluation(_Part):
    candidate: int
    created: _Moment
    reason: str
    scores: dict[str, bool | float]


class Running(_Part):
    """What a study's jobs came to. Its last trial may have ended well before its time did."""

    seconds: Annotated[float, Field(ge=0)]
    workers: Annotated[int, Field(ge=1)] | None
    is_finished: bool


class ChampionRows(_Part):
    scores: list[float]
    decisions: list[bool]


class Manifest(_Part):
    version: Literal[4]
    name: str
    created: _Moment
    data: About
    spec: AnySpec
    versions: dict[str, str]
    part: list[Annotated[int, Field(ge=0, le=2)]]
    fold: list[Annotated[int, Field(ge=-1, lt=20)]]
    trials: list[tuple[Trial, list[Candidate]]]
    looks: list[TestSetEvaluation]
    running: Running | None = None
    #: The candidates' shared settings, as JSON.
    settings: str | None = None
    #: Of a search for alternatives.
    champion: ChampionRows | None = None

    @model_validator(mode="after")
    def _require_coherence(self) -> Self:
        candidates = [candidate for _, found in self.trials for candidate in found]
        for trial, _ in self.trials:
            if trial.cost is not None and len(trial.cost) != len(self.spec.objectives):
                raise ValueError("a trial does not have one cost for each objective")
            # Hyperparameters go to a library's constructor, so only the space's own may pass.
            space = self.spec.space_of(trial.model) if trial.model in self.spec.models else {}
            if not space or space.keys() != trial.params.keys():
                raise ValueError("a trial is not of the study's models")
            if not all(space[name].holds(value) for name, value in trial.params.items()):
                raise ValueError("a trial's hyperparameters are outside its space")
        # A metric that is newer than the study is absent, but ranking cannot do without these.
        needed = {*self.spec.main_scores, *self.spec.own_scores, "standard_error", "trivial"}
        for scores in [c.scores for c in candidates] + [look.scores for look in self.looks]:
            if "unsettled" in scores:  # a count of people
                scores = {**scores, "unsettled": scores["unsettled"] / max(len(self.part), 1)}
            sizes = (abs(value) if name in DIFFERENCES else value for name, value in scores.items())
            if not (needed <= scores.keys() <= {*score_names(self.spec)} and _are_shares(*sizes)):
                raise ValueError("some scores are missing or are not shares")
        if not all(_are_shares(each.rule.threshold, each.rule.blend) for each in candidates):
            raise ValueError("a threshold or a blend is not a share")
        if not all(0 <= look.candidate < len(candidates) for look in self.looks):
            raise ValueError("a look names a candidate that does not exist")
        if len(self.part) != len(self.fold) or {*self.fold} - {-1} != {
            *range(self.spec.folds or 1)
        }:
            raise ValueError("the split does not fit the study")
        stated = Settings.model_validate_json(self.settings or "{}").stated
        if stated.keys() & {*RULE, "target", "favorable", "holdout"}:
            raise ValueError("its settings would change a candidate's decisions")
        return self

    @model_validator(mode="after")
    def _require_its_kind(self) -> Self:
        if not isinstance(self.spec, AlternativesSpec):
            rules = [candidate.rule for _, found in self.trials for candidate in found]
            if self.champion or any(isinstance(rule, TiltedPoint) for rule in rules):
                raise ValueError("only a search for alternatives has a champion or tilts")
        elif not self.champion or {len(each) for _, each in self.champion} != {len(self.part)}:
            raise ValueError("its champion does not cover its rows")
        elif not all(look.scores.keys() >= {*RECORDED} for look in self.looks):
            raise ValueError("a look lacks its differences from the champion")
        return self


def score_names(spec: Spec) -> list[str]:
    """All that a candidate or a look may have."""
    recorded = RECORDED if isinstance(spec, AlternativesSpec) else ()
    return [*SCORES, "trivial", *spec.own_scores, *recorded]


def _are_shares(*values: float) -> bool:
    return all(0 <= value <= 1 for value in values)
