"""CatBoost's splits on categories, as diagrams in which each fork reads one column.

CatBoost knows a level only by a hash of its text. A *statistic* looks up counts under a key, which
combines the hashes of some columns with the sides of some plain splits. The key is linear in those
parts, so each row of its table can be taken apart again. Any other key counts as never seen.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.lookups import MOST_NODES, Diagrams, Fork

Json = dict[str, Any]
#: The exits of a split's diagram.
LEFT, RIGHT = ~0, ~1
TOO_MANY_COMBINATIONS = (
    "it combines too many levels of its categories (with max_ctr_complexity=1, CatBoost fits a "
    "model that can be proved)"
)

#: A key starts at 0, and each part turns it into M * (key + M * part), in 64 bits.
_M, _KEYS = 0x4906BA494954CB65, 2**64
_NO_KEY = _KEYS - 1  # marks a row that is not in use
_HASHES = 2**32  # a level's hash is a signed integer of 32 bits
_LEVEL = "cat_feature_value"


@dataclass(frozen=True, eq=False)
class _Table:
    """A statistic's table, with one row for each combination that it saw."""

    #: The parts of a key, in the order in which a diagram reads them.
    parts: list[Json]
    #: For each part, a level's code or a plain split's side.
    combinations: list[tuple[int, ...]]
    counts: np.ndarray
    denominator: int


class Splits:
    """All splits of a model. A categorical input is its level's code: from 1, or 0 if unseen."""

    def __init__(self, stored: Json) -> None:
        features = stored["features_info"]
        self._numbers, self._categories, self._statistics = (
            features.get(kind, []) for kind in ("float_features", "categorical_features", "ctrs")
        )
        self.diagrams = Diagrams()
        #: For each categorical column, the code of each hash. Reading a table adds to them.
        self._codes: list[dict[int, int]] = [{} for _ in self._categories]
        self._tables: dict[str, _Table] = {}
        # A combination extends a shorter one by a column, so only that one's levels can be new.
        for each in sorted(self._statistics, key=lambda each: len(_level_places(each["elements"]))):
            if (name := each["identifier"]) not in self._tables:
                self._tables[name] = self._read_table(each["elements"], stored["ctr_data"][name])

    def draw(self) -> list[np.ndarray]:
        """Each split's diagram, by its index: numbers' borders, one-hot levels, then statistics."""
        drawn, forks = [], 0
        for root in self._add_each():
            drawn.append(self.diagrams.finish(root))
            if (forks := forks + len(drawn[-1])) > MOST_NODES:
                raise Opaque(TOO_MANY_COMBINATIONS)
        return drawn

    def make_coder(self) -> Coder | None:
        """What gives the codes of cells, once the splits are drawn. None if no split reads any."""
        return Coder(self._codes) if any(self._codes) else None

    def _add_each(self) -> Iterator[int]:
        for index, column in enumerate(self._numbers):
            for border in column.get("borders") or ():
                part = {"float_feature_index": index, "border": border}
                yield self._add_plain(part, LEFT, RIGHT)
        for index, column in enumerate(self._categories):
            for value in column.get("values", ()):
                yield self._add_plain({"cat_feature_index": index, "value": value}, LEFT, RIGHT)
        for statistic in self._statistics:
            table = self._tables[statistic["identifier"]]
            values = _compute_statistic(statistic, table)
            for border in statistic["borders"]:
                yield self._add_lookup(table, values > np.float32(border))

    def _add_plain(self, part: Json, if_not: int, if_so: int) -> int:
        """The split on whether a number is above a border, or whether a level is a certain one."""
        if "value" in part:
            index = part["cat_feature_index"]
            feature = self._categories[index]["flat_feature_index"]
            code = self._code(index, part["value"])
            return self.diagrams.branch_by_code(feature, {if_so: [code]}, if_not)
        column = self._numbers[part["float_feature_index"]]
        is_nan_above = column["has_nans"] and column["nan_value_treatment"] == "AsTrue"
        border = float(np.float32(part["border"]))
        fork = Fork(column["flat_feature_index"], if_not, if_so, border, not is_nan_above)
        return self.diagrams.add(fork)

    def _add_lookup(self, table: _Table, goes_right: np.ndarray) -> int:
        """The split that sends these rows of a table right. The last flag is for any other key."""
        usual, unusual = (RIGHT, LEFT) if goes_right[-1] else (LEFT, RIGHT)
        is_unusual = (goes_right != goes_right[-1]).tolist()
        # Where each beginning of a combination leads. They get one part shorter in each round.
        nodes = dict.fromkeys(compress(table.combinations, is_unusual), unusual)
        for part in reversed(table.parts):
            choices: dict[Any, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
            for beginning, node in nodes.items():
                choices[beginning[:-1]][node].append(beginning[-1])
            nodes = {start: self._add_choice(part, each, usual) for start, each in choices.items()}
        return nodes.get((), usual)

    def _add_choice(self, part: Json, by_child: Mapping[int, list[int]], otherwise: int) -> int:
        if part["combination_element"] == _LEVEL:
            feature = self._categories[part["cat_feature_index"]]["flat_feature_index"]
            return self.diagrams.branch_by_code(feature, by_child, otherwise)
        children = {side: child for child, sides in by_child.items() for side in sides}
        return self._add_plain(part, children.get(0, otherwise), children.get(1, otherwise))

    def _code(self, index: int, hashed: int) -> int:
        return self._codes[index].setdefault(hashed, len(self._codes[index]) + 1)

    def _read_table(self, parts: list[Json], stored: Json) -> _Table:
        cells, stride = stored["hash_map"], stored["hash_stride"]
        keys = np.array([*map(int, cells[::stride])], dtype=np.uint64)
        counts = np.column_stack([cells[place::stride] for place in range(1, stride)])
        keys, counts = keys[keys != _NO_KEY], counts[keys != _NO_KEY]
        indices = {place: parts[place]["cat_feature_index"] for place in _level_places(parts)}
        known = [[*self._codes[indices[k]]] if k in indices else [0, 1] for k in range(len(parts))]
        sought = max(indices, key=lambda place: len(known[place]) or np.inf)
        rows, columns = _take_apart(keys, known, sought)
        for place, index in indices.items():
            columns[place] = [self._code(index, hashed) for hashed in columns[place]]
        # One fork can part any number of levels in two, so the column with the most comes last.
        sizes = [len(self._codes[indices[k]]) if k in indices else 0 for k in range(len(parts))]
        order = np.argsort(sizes, kind="stable").tolist()
        combinations = [*zip(*(columns[place] for place in order), strict=True)]
        parts = [parts[place] for place in order]
        return _Table(parts, combinations, counts[rows], stored["counter_denominator"])


def _level_places(parts: Sequence[Json]) -> list[int]:
    return [place for place, part in enumerate(parts) if part["combination_element"] == _LEVEL]


def _take_apart(
    keys: np.ndarray, known: Sequence[Sequence[int]], sought: int
) -> tuple[np.ndarray, list[list[int]]]:
    """Every way to make one of the keys from ``known`` parts, with any hash for the ``sought``.

    Gives the key's place for each way, and for each part, its value in each way.
    """
    others = {place: np.array(each, int) for place, each in enumerate(known) if place != sought}
    shape = [len(each) for each in others.values()]
    if prod(shape) > MOST_NODES:
        raise Opaque(TOO_MANY_COMBINATIONS)
    # Divided by the factor of the sought hash, a key is that hash plus the other parts' terms.
    terms = np.zeros(1, np.uint64)
    for place, values in others.items():
        factor = np.uint64(pow(_M, sought - place, _KEYS))
        terms = np.add.outer(terms, values.astype(np.uint64) * factor).ravel()
    sums = keys * np.uint64(pow(_M, sought - len(known) - 1, _KEYS))
    order, tops = np.argsort(terms), sums + np.uint64(_HASHES // 2)
    bottoms = tops - np.minimum(tops, np.uint64(_HASHES - 1))
    first = np.searchsorted(terms[order], bottoms)
    ways = np.searchsorted(terms[order], tops, "right") - first
    if not ways.all():
        raise Opaque("the levels in its combinations of categories cannot be told")
    rows = np.repeat(np.arange(len(keys)), ways)
    chosen = order[np.arange(len(rows)) + (first + ways - ways.cumsum())[rows]]
    places = np.unravel_index(chosen, shape) if shape else ()
    columns = [values[own].tolist() for values, own in zip(others.values(), places, strict=True)]
    columns.insert(sought, (sums[rows] - terms[chosen]).astype(np.int64).tolist())
    return rows, columns


def _compute_statistic(statistic: Json, table: _Table) -> np.ndarray:
    """Its value for each row of the table, and then for an unseen key, rounded as by CatBoost."""
    counts, place = np.pad(table.counts, [(0, 1), (0, 0)]), statistic["target_border_idx"]
    match statistic["ctr_type"]:
        case "Borders":
            hits, total = counts[:, place + 1 :].sum(axis=1), counts.sum(axis=1)
        case "Buckets":
            hits, total = counts[:, place], counts.sum(axis=1)
        case "Counter" | "FeatureFreq":
            hits, total = counts[:, 0], np.array(table.denominator)
        case "BinarizedTargetMeanValue" | "FloatTargetMeanValue":
            hits, total = counts.T
        case other:
            raise Opaque(f"its statistic {other} is not read")
    names = "prior_numerator", "prior_denomerator", "shift", "scale"  # CatBoost's own spelling
    prior_hits, prior_total, shift, scale = (np.float32(statistic[name]) for name in names)
    with np.errstate(all="ignore"):
        share = (hits.astype(np.float32) + prior_hits) / (total.astype(np.float32) + prior_total)
        return (share + shift) * scale


class Coder:
    """Gives cells their levels' codes, and leaves it to CatBoost to hash them.

    It is a CatBoost model of the categorical columns. A level's counts are the binary digits of its
    code, and each digit has a stump that asks whether it is above 0.
    """

    def __init__(self, codes: Sequence[Mapping[int, int]]) -> None:
        from catboost import CatBoost

        statistics, tables, digits = [], {}, []
        for index, own in enumerate(codes):
            places = range(len(own).bit_length())
            parts = [{"cat_feature_index": index, "combination_element": _LEVEL}]
            statistics += [_digit_statistic(parts, place) for place in places]
            digits += [(index, place) for place in places]
            if own:
                name = json.dumps({"identifier": parts, "type": "Buckets"})
                tables[name] = _digit_table(own, places)
        columns = [
            {"feature_index": index, "flat_feature_index": index, "feature_id": ""}
            for index in range(len(codes))
        ]
        stump = {"leaf_values": [0, 1], "leaf_weights": [1, 1]}
        model = {
            "model_info": {},
            "features_info": {"categorical_features": columns, "ctrs": statistics},
            "oblivious_trees": [
                stump | {"splits": [{"split_index": k}]} for k in range(len(statistics))
            ],
            "ctr_data": tables,
        }
        with TemporaryDirectory() as folder:
            (path := Path(folder, "coder.json")).write_text(json.dumps(model))
            self._model = CatBoost().load_model(str(path), format="json")
        #: What each stump's digit adds to each column's code.
        self._worth = np.zeros((len(digits), len(codes)))
        for stump_place, (index, place) in enumerate(digits):
            self._worth[stump_place, index] = 2**place

    def __call__(self, cells: Any) -> np.ndarray:
        return self._model.calc_leaf_indexes(cells, thread_count=1) @ self._worth


def _digit_statistic(parts: list[Json], place: int) -> Json:
    return {
        "elements": parts,
        "ctr_type": "Buckets",
        "target_border_idx": place,
        "prior_numerator": 0,
        "prior_denomerator": 1,
        "shift": 0,
        "scale": 1,
        "borders": [0],
    }


def _digit_table(codes: Mapping[int, int], places: range) -> Json:
    cells: list[Any] = []
    for hashed, code in codes.items():
        cells += [str(hashed * _M * _M % _KEYS), *(code >> place & 1 for place in places)]
    return {"hash_map": cells, "hash_stride": len(places) + 1}
