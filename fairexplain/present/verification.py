"""Proofs about a model in words and tables, for ``verify``, an audit and a study's choice."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import pandas as pd

from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.table import counted
from fairexplain.present.blocks import Block, Choice, Notes, Table
from fairexplain.present.terms import HEADINGS, TERMS, Heading, amount
from fairexplain.recourse.sentences import joined
from fairexplain.verification.results import (
    Influence,
    Monotonicity,
    Pair,
    find_sample,
    monotone_table,
    sensitive_table,
)

#: The columns that hurt the most people are shown, and the CSV file has all.
_MOST_COLUMNS = 6
_STATUSES = {"violated": "Yes", "unknown": "Not settled"}
_HEADINGS = HEADINGS | {
    "decided_otherwise": Heading("Decided otherwise", meaning=TERMS["decided_otherwise"]),
    "largest_change": Heading("Most that the score moves", meaning=TERMS["largest_change"]),
    "better": Heading("Better is"),
    "can_hurt": Heading("Can it hurt?"),
    "turned": Heading("Approved people turned", meaning=TERMS["hurt"]),
    "example": Heading("Example"),
}


def proof_blocks(
    influences: Sequence[Influence], monotonicities: Sequence[Monotonicity], codebook: Codebook
) -> Iterator[Block]:
    """Both kinds of proof, and then their examples."""
    yield from influence_blocks(influences, codebook)
    yield from monotone_blocks(monotonicities, codebook)
    yield from example_blocks(influences, monotonicities, codebook)


def influence_blocks(influences: Sequence[Influence], codebook: Codebook) -> Iterator[Block]:
    """What any other value of each attribute can do: a table, or a sentence if that is nothing."""
    if not influences:
        return
    if all(each.has_no_effect for each in influences):
        names = " or ".join(codebook.label(each.attribute) for each in influences)
        yield (
            f"No other value of {names} can change anyone's score or decision. Other columns may "
            "still act as proxies."
        )
        return
    shown = {
        "attribute": [codebook.label(each.attribute) for each in influences],
        "decided_otherwise": [_count_in_words(each) for each in influences],
        "largest_change": [_change_in_words(each) for each in influences],
        **_example_column(influences, codebook),
    }
    yield Table(
        "At any other sensitive value",
        pd.DataFrame(shown),
        _figures_alone(sensitive_table(influences)),
        f"{TERMS['decided_otherwise']} {TERMS['largest_change']}",
        name="influence",
        headings=_HEADINGS,
    )
    yield _notes(influences)


def monotone_blocks(monotonicities: Sequence[Monotonicity], codebook: Codebook) -> Iterator[Block]:
    """A sentence for the directions that are proved, and a table of the others."""
    if not monotonicities:
        yield "No column has a direction, so it is not checked whether doing better can hurt."
        return
    proved = [each for each in monotonicities if each.status == "proved"]
    if proved:
        names = joined([_gain(each, codebook) for each in proved])
        yield f"It is proved, over the data's ranges and levels, that these never hurt: {names}."
    others = [each for each in monotonicities if each.status != "proved"]
    if not others:
        return
    worst = sorted(others, key=lambda each: (-each.people, each.status != "violated"))
    worst, note = worst[:_MOST_COLUMNS], TERMS["hurt"]
    if len(worst) < len(others):
        note += f" The CSV has {counted(len(others) - len(worst), 'more column')} with no proof."
    shown = {
        "column": [codebook.label(each.column) for each in worst],
        "better": [_better(each).capitalize() for each in worst],
        "can_hurt": [_STATUSES[each.status] for each in worst],
        "turned": [_count_in_words(each) for each in worst],
        **_example_column(worst, codebook),
    }
    whole = _figures_alone(monotone_table(monotonicities))
    title = "Where doing better can hurt"
    yield Table(title, pd.DataFrame(shown), whole, note, name="monotone", headings=_HEADINGS)
    yield _notes(worst)


def example_blocks(
    influences: Sequence[Influence], monotonicities: Sequence[Monotonicity], codebook: Codebook
) -> Iterator[Block]:
    """A choice among the pairs of people that show the results. A report's results have none."""
    pairs = {f"Another {codebook.label(each.attribute)}": each.example for each in influences}
    for each in sorted(monotonicities, key=lambda each: -each.people):
        pairs[f"{_better(each).capitalize()} {codebook.label(each.column)}"] = each.example
    options = {words: pair for words, pair in pairs.items() if pair is not None}
    if options:
        yield Choice({"Example": options}, partial(_pair_blocks, codebook))


def turns_in_words(
    influences: Sequence[Influence],
    monotonicities: Sequence[Monotonicity],
    position: int,
    codebook: Codebook,
) -> str:
    """What can turn the decision of the person at ``position``, or nothing if none does."""
    turns = [
        f"another {codebook.label(each.attribute)}"
        for each in influences
        if each.affected[position]
    ]
    turns += [_gain(each, codebook) for each in monotonicities if each.affected[position]]
    return f"Each of these alone can change the decision: {joined(turns)}." if turns else ""


def _pair_blocks(codebook: Codebook, pair: Pair) -> Iterator[Block]:
    who = "A person of the data" if pair.is_real else "A made-up person, within the data's ranges,"
    said = f"{who} goes from {_move_in_words(pair, codebook)} in {codebook.label(pair.column)}."
    if pair.scores is not None:
        before, after = _distinct_amounts(*pair.scores)
        said += f" The score goes from {before} to {after}."
    if pair.decisions[0] == pair.decisions[1]:
        yield f"{said} The decision stays the same."
    else:
        yield f"{said} The decision changes."
    rows = {
        codebook.label(name): [_value_in_words(codebook, name, value) for value in values]
        for name, values in pair.rows.items()
    }
    shown = pd.DataFrame.from_dict(rows, orient="index", columns=["Before", "After"])
    note = "The model itself has scored both."
    yield Table("The example's two rows", shown.rename_axis("Column"), note=note, name="example")


def _figures_alone(table: pd.DataFrame) -> pd.DataFrame:
    """For a CSV file. A note may quote a cell, so a report can have it only among its ``Notes``."""
    return table.drop(columns=["example", "note"]).reset_index()


def _better(found: Monotonicity) -> str:
    return "higher" if found.direction == "up" else "lower"


def _gain(found: Monotonicity, codebook: Codebook) -> str:
    return f"{_better(found)} {codebook.label(found.column)}"


def _count_in_words(found: Influence | Monotonicity) -> str:
    share = "" if math.isnan(found.share) else f" ({found.share:.1%})"
    return f"{'' if found.has_all_values else 'At least '}{found.people:,}{share}"


def _change_in_words(found: Influence) -> str:
    if math.isnan(found.largest_change):
        return "There is no score"
    change = f"{amount(found.largest_change)} in {found.scale}"
    if found.proved and found.reverse_change == found.reverse_bound:
        return f"{change}, and {amount(found.reverse_change)} the other way, proved"
    if found.proved:
        return f"{change}, proved"
    most = f"at most {amount(found.bound)}" if math.isfinite(found.bound) else "no bound is known"
    return f"At least {change}, and {most}"


def _example_column(
    results: Iterable[Influence | Monotonicity], codebook: Codebook
) -> dict[str, list[str]]:
    moves = [_move_in_words(each.example, codebook) if each.example else "" for each in results]
    return {"example": moves} if any(moves) else {}


def _move_in_words(pair: Pair, codebook: Codebook) -> str:
    values = pair.rows[pair.column]
    return " to ".join(_value_in_words(codebook, pair.column, value) for value in values)


def _value_in_words(codebook: Codebook, column: str, value: object) -> str:
    """A number keeps ten digits, since an example's two values often lie close about a split."""
    return "missing" if pd.isna(value) else Heading("", ",.10g").text(codebook.level(column, value))


def _distinct_amounts(before: float, after: float) -> tuple[str, str]:
    if amount(before) == amount(after):
        return f"{before:,.10g}", f"{after:,.10g}"
    return amount(before), amount(after)


def _notes(results: Sequence[Influence | Monotonicity]) -> Notes:
    notes, sample = [each.note for each in results if each.note], find_sample(results)
    if sample is not None:
        notes.append(
            f"The counts and shares are among a seeded sample of {sample.sum():,} of the "
            f"{len(sample):,} people. A full verification counts everyone."
        )
    return Notes([*dict.fromkeys(notes)])
