"""Everything that is asked about a person, apart from the model and the data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.recourse.actions import Action, is_number, require_positive
from fairexplain.recourse.rules import AtMost, IfThen, Rule

Interval = tuple[float | None, float | None]
Method = Literal["auto", "nsga3"]
Distance = Literal["each", "weighted", "euclidean"]
Extra = Literal["changes", "gower"]

METHODS = ("auto", "nsga3")
DISTANCES = ("each", "weighted", "euclidean")
EXTRAS = ("changes", "gower")
#: About how much work an ordinary machine does in a second.
WORK_A_SECOND = 100_000


@dataclass(frozen=True)
class Request:
    """The options of :func:`fairexplain.explain`, checked. A file of them is read as JSON."""

    # A misspelled limit in a file must not be passed over. This covers its actions and rules too.
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    actions: tuple[Action, ...]
    desired: Level | Interval | None = None
    tolerance: float | None = None
    rules: tuple[Rule, ...] = ()
    max_changes: int | None = None
    distance: Distance = "each"
    costs: Mapping[str, float] = field(default_factory=dict)
    objectives: tuple[Extra, ...] = ()
    method: Method = "auto"
    population: int = 150
    generations: int = 200
    partitions: int | None = None
    #: The budget for one person, counted in rows that a model scores.
    work: int = 500_000
    #: A deadline for one person. An answer that it cuts short depends on the machine, and says so.
    seconds: float | None = None
    seed: int = 0
    max_options: int = 10_000
    #: Whether an option must still work if the person goes further in any of its changes.
    or_better: bool = False

    def __post_init__(self) -> None:
        if not self.actions:
            raise FairexplainError(
                "Nothing is actionable. Name at least one variable that the person can change."
            )
        if len(set(self.names)) < len(self.names):
            raise FairexplainError(f"A variable is actionable twice in {listing(self.names)}.")
        require_known(self.costs, self.names, "actionable variable in `costs`")
        for name, value in vars(self).items():
            self.require_valid(name, value)

    @staticmethod
    def require_valid(name: str, value: Any) -> None:
        """Refuse a value that this field cannot have, whatever the other fields are."""
        match name:
            case "rules":
                if strays := [rule for rule in value if not isinstance(rule, AtMost | IfThen)]:
                    raise FairexplainError(
                        "A rule is an AtMost or an IfThen, never text or code; got "
                        f"{listing(strays)}."
                    )
            case "or_better" if value not in (True, False):
                raise FairexplainError(f"`or_better` must be True or False, not {value!r}.")
            case "method":
                require_known([value], METHODS, "method")
            case "distance":
                require_known([value], DISTANCES, "distance")
            case "objectives":
                require_known(value, EXTRAS, "objective")
            case "costs":
                for variable, cost in value.items():
                    require_positive(cost, f"The cost of {variable!r}")
            case "max_changes" | "partitions" | "seconds" if value is None:
                pass
            case "seconds":
                require_positive(value, "`seconds`")
            case (
                "max_changes" | "partitions" | "population" | "generations" | "max_options" | "work"
            ):
                require_positive(value, f"`{name}`", whole=True)
            case "seed" if not is_number(value) or value < 0 or value % 1:
                raise FairexplainError(f"`seed` must be a whole number from 0, not {value!r}.")

    @property
    def names(self) -> list[str]:
        return [action.name for action in self.actions]

    @property
    def extras(self) -> list[str]:
        """The objectives beside each variable's own distance, in their order."""
        total = [] if self.distance == "each" else ["distance"]
        return [*total, *(name for name in EXTRAS if name in self.objectives)]

    @property
    def total(self) -> str:
        """How distances add up to an effort."""
        return "weighted" if self.distance == "each" else self.distance

    @staticmethod
    def from_json(text: str) -> Request:
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(Request).validate_json(text)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the text"
            is_unknown = first["type"] == "unexpected_keyword_argument"
            cause = "there is no such setting" if is_unknown else first["msg"]
            raise FairexplainError(f"Cannot read the request: {where}: {cause}.") from error
