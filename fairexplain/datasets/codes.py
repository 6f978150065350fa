"""Telling codes and probabilities from quantities, before they are cut into bands."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, numeric_codes
from fairexplain.datasets.estimated import find_estimate
from fairexplain.datasets.groups import MOST_DISTINCT, Bands, is_banded
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.special import count_numbers, find_special_codes
from fairexplain.errors import Unstated, listing

#: So many values are a quantity however people spread over them. Fewer must be counted smoothly,
#: and must be more than a numbered list commonly has.
_TOO_MANY, _LONGEST_LIST = 500, 65
_PEOPLE_PER_CODE = 3
#: Ages begin where adulthood does, or else span a generation, from youth on or beyond any list.
_COMING_OF_AGE = range(16, 20)
_YOUTH, _OLDEST, _GENERATION = 14, 120, 25
_FIRST_YEAR, _LAST_YEAR = 1880, 2100

#: Words of a column's name: for kinds of people, for any codes, and for quantities.
_KINDS = re.compile(
    r"\b(races?|racial|raza|rac|\w*ethni\w*|etnia|hisp\w*|\w*religi\w*|faith|caste|trib\w+|"
    r"ancestry|national(ity)?|citizen\w*|\w*language|lang|origin|countr(y|ies)|\w*place|"
    r"zip\w*|post(al)?(code)?|plz|fips|tract|region\w*|state|county|district|province|"
    r"occupation|marital|gender|sex|disability)\b"
)
_CODES = re.compile(r"\b(\w*codes?|cd|id|groups?|grp|cat|category|class|type|status)\b")
_QUANTITIES = re.compile(
    r"\b([aâ]ge(?!n)\w*|(applicant|borrower|client|customer|person)age|\w*alter|edad|idade|et[aà]|"
    r"leeftijd|[aå]lder|wiek|years?|yrs?|months|days|income|salary|wages?|earnings|amount)\b"
)


def require_stated_bands(
    people: pd.DataFrame,
    sensitive: Sequence[str],
    bands: Bands,
    codebook: Codebook,
    data: pd.DataFrame | None = None,
) -> None:
    """Ask about the first attribute that looks like codes or probabilities, and has no bands.

    A batch of ``people`` may be too small to show that, so a larger table of ``data`` is read.
    """
    for name in sensitive:
        if name in bands or name not in people:
            continue
        _require_no_probability(people, name, sensitive, bands, codebook)
        if not is_banded(people[name]):
            continue
        rows = data if data is not None and name in data and len(data) > len(people) else people
        if looks_like_codes(rows[name], codebook):
            distinct = [int(each) for each in np.unique(rows[name].dropna()) if each % 1 == 0]
            choices = {"Each value is a group": "each", "A quantity, in bands": "fifths"}
            raise Unstated(
                f"{codebook.label(name)!r} holds whole numbers that may be codes: "
                f"{listing(distinct)}. Is each value a group, or are they a quantity to cut into "
                "bands?",
                {words: {"bands": {**bands, name: how}} for words, how in choices.items()},
                f'Give `bands`, or in a command --bands "{name}=each" or --bands "{name}=fifths".',
            )


def _require_no_probability(
    people: pd.DataFrame, name: str, sensitive: Sequence[str], bands: Bands, codebook: Codebook
) -> None:
    """Bands of a probability hold people of every group, and so hide most of a gap."""
    found = find_estimate(people, name, codebook)
    if found is None:
        return
    attribute, groups = found
    named = [attribute if each in groups.values() else each for each in sensitive]
    estimated = codebook.estimated | {attribute: groups}
    raise Unstated(
        f"{codebook.label(name)!r} may hold each person's probability of being in a group. Does "
        "it? Bands of a probability hide most of a gap, so those are measured in "
        "another way.",
        {
            "Probabilities": {"estimated": estimated, "sensitive": list(dict.fromkeys(named))},
            "A quantity, in bands": {"bands": {**bands, name: "fifths"}},
        },
        "Declare probabilities in the data's review (review= in fairexplain.load, or --review "
        f'FILE). For a quantity give `bands`, or in a command --bands "{name}=fifths".',
    )


def looks_like_codes(values: pd.Series, codebook: Codebook | None = None) -> bool:
    """Whether numbers that would be cut into bands are whole, and not plainly a quantity.

    The codebook and the column's name speak first, and then its values, less any special codes.
    """
    if kind_of(values) != "numeric":
        return False
    codebook, (numbers, people) = codebook or Codebook(), count_numbers(values)
    is_kept = ~np.isin(numbers, numeric_codes(codebook, values.name))
    is_kept &= ~np.isin(numbers, find_special_codes(numbers[is_kept], people[is_kept]))
    numbers, people = numbers[is_kept], people[is_kept]
    if len(numbers) <= MOST_DISTINCT or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    labeled = codebook.level_labels.get(str(values.name), {})
    if 2 * len(labeled) > len(numbers):
        return True
    words = _split_words(f"{values.name} {codebook.label(values.name)}")
    is_kind, is_quantity = (bool(each.search(words)) for each in (_KINDS, _QUANTITIES))
    if is_kind and not is_quantity:
        return True
    if is_quantity and not is_kind and not _CODES.search(words):
        return False
    is_small_table = people.sum() < _PEOPLE_PER_CODE * len(numbers)
    return not (is_small_table or len(numbers) > _TOO_MANY or _is_quantity(numbers, people))


def _split_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)|[\W_]+", " ", name).lower()


def _is_quantity(numbers: np.ndarray, people: np.ndarray) -> bool:
    """Whether they are ages, years or amounts, by where they lie and how people spread."""
    places = np.searchsorted(people.cumsum() / people.sum(), [0.01, 0.05, 0.95, 0.99])
    low, high = numbers[places[[0, -1]]]
    steps = np.diff(numbers[places[1] : places[2] + 1])
    is_even = len(steps) > 0 and steps.mean() <= 1.5 * steps.min()
    # Neighbors on a scale have about as many people, give or take chance. Codes need not.
    is_smooth = np.abs(np.diff(people)).sum() <= 0.6 * people.sum() + 1.2 * np.sqrt(people).sum()
    if len(numbers) > _LONGEST_LIST:
        is_round = 2 * people[numbers % 100 == 0].sum() > people.sum()
        if is_round or (is_smooth and (is_even or np.median(people) < 2 * _PEOPLE_PER_CODE)):
            return True
    are_years = low >= _FIRST_YEAR and high <= _LAST_YEAR
    spans_generation = high - low >= _GENERATION and (low >= _YOUTH or high > _LONGEST_LIST)
    are_ages = low >= 0 and high <= _OLDEST and (spans_generation or low in _COMING_OF_AGE)
    return bool((are_ages or are_years) and is_even and is_smooth and steps.min() <= 5)
