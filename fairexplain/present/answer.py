"""One person's answer as blocks: its status, its options, a diagnosis, and whether it holds."""

from __future__ import annotations

import math
from collections.abc import Iterator
from decimal import ROUND_DOWN, Context
from typing import Any

import pandas as pd

from fairexplain.present.blocks import Block, Facts, Notes, Row, Status, Table
from fairexplain.present.terms import TERMS, Heading, amount
from fairexplain.recourse.answer import Answer, Diagnosis
from fairexplain.recourse.cohorts.wording import LABELS
from fairexplain.recourse.neighborhood import Map
from fairexplain.recourse.ranking import CLOSENESS, Ranking
from fairexplain.recourse.robustness import Adviser
from fairexplain.recourse.sentences import name_knockouts

ACCEPTED = "Accepted by"
#: Each status in words, with its tone.
STATUSES: dict[str, tuple[str, Any]] = {
    "complete": ("Complete", "good"),
    "partial": ("More may exist", "partial"),
    "impossible": ("No way, by proof", "bad"),
    "not_found": ("None found, no proof", "doubtful"),
    "already_met": ("Nothing to change", "good"),
}


def status_label(status: str, least_proved: bool, *, or_better: bool = False) -> str:
    """A status in words, which say whether the whole set or only its least effort is proved."""
    if status == "partial" and least_proved:
        return "Least effort proved, more may exist"
    if status == "impossible" and or_better:
        return "No dependable way, by proof"
    return STATUSES[status][0]


def status(answer: Answer) -> Status:
    label = status_label(answer.status, answer.least_proved, or_better=answer.or_better)
    if answer.status == "impossible" and answer.plain_effort is not None:
        label = "No way that lasts, by proof"
    return Status(label, answer.reason, STATUSES[answer.status][1])


def least_effort(ranking: Ranking) -> list[str]:
    """What is known of the least effort, under the ranking's own costs and total."""
    answer, said = ranking.answer, []
    if len(ranking.effort):
        least = f"{ranking.effort.iloc[0]:.3g}"
        if ranking.least_proved:
            return [f"The least effort is {least}, by proof."]
        said.append(f"The least effort found is {least}, and a smaller one may exist.")
        if answer.least_proved:
            said.append("The proof is of the least effort under other costs or another total.")
    if ranking.is_as_asked and 0 < answer.least_bound < math.inf:
        # Rounded up, it would claim more than is proved.
        bound = Context(prec=3, rounding=ROUND_DOWN).create_decimal(str(answer.least_bound))
        noun = "dependable option" if answer.or_better else "option"
        said.append(f"By proof, no {noun} takes less effort than {float(bound):.3g}.")
    return said


def featured(ranking: Ranking) -> Row:
    """A few options in words."""
    titles = [f"Option {option + 1}" for option in ranking.featured]
    titles[0] += ", the least effort" if ranking.least_proved else ", the least effort found"
    cards: list[list[Block]] = [
        [Facts({title: ranking.answer.advice(option)})]
        for title, option in zip(titles, ranking.featured, strict=True)
    ]
    for card, option in zip(cards, ranking.featured, strict=True):
        if ACCEPTED in ranking.remarks:
            card.append(Notes([f"{ACCEPTED} {ranking.remarks.loc[option, ACCEPTED]}."]))
    return Row(cards, bordered=True)


def small_print(ranking: Ranking) -> list[str]:
    """What is known of the least effort, and what an option does not promise."""
    said = [" ".join(least_effort(ranking))]
    if len(ranking.effort):
        said.append(
            "An option describes the model: with these values it decides as desired. It promises "
            "nothing about what the change would bring about in the world."
        )
    return [sentence for sentence in said if sentence]


def map_caption(found: Map) -> str:
    """How far a map can be trusted, or that it shows no region."""
    if found.accepted.inside.any():
        sampled = "The region is drawn from a sample of points, so small parts may be wrong."
        return "The region is exact." if found.is_exact else sampled
    nothing = "No point of this map" if found.is_exact else "No point that was sampled"
    return f"{nothing} gets the desired outcome. Another variable may change that."


def how_to_read_map(found: Map) -> list[str]:
    said = [
        "The shaded region is where the model would decide as desired. Variables that are not on "
        "an axis have the values of their sliders, and all else is as the person has it.",
        "A filled dot is an option: a smallest change that reaches the region. A hollow dot also "
        "changes another variable, so it lies on the edge of another map.",
    ]
    if len(found.scales) == 3:
        return [*said, "Drag to turn the view. Its surface is the edge of the region."]
    return [
        *said,
        "Hatched values break a limit or a rule, so no option goes there.",
        "Click anywhere to try those values, and drag to zoom. Nothing that you try is stored.",
    ]


def options_table(ranking: Ranking, name: str = "options") -> Table:
    answer, count, shown = ranking.answer, len(ranking.effort), ranking.marked()
    extent = "in all" if answer.status == "complete" else "found"
    still = [answer.codebook.label(each) for each in answer.kinds if each not in ranking.moving]
    unused = f" No option changes {', '.join(still)}." if still else ""
    effort = shown.columns[0]  # by position: it gives up its name to a variable called "Effort"
    noun = "options" if count > 1 else "option"
    return Table(
        f"{count:,} {noun} {extent}",
        shown,
        ranking.whole_rows(),
        f"Only changes are filled in: a dash is no change or, for Now, a missing value.{unused}",
        name=name,
        button="Download the options",
        headings={
            effort: Heading(effort, ".3g", TERMS["effort"]),
            CLOSENESS: Heading(CLOSENESS, ".3f"),
        },
        blank="\N{EN DASH}",
    )


def score_shown(score: float, is_probability: bool) -> str:
    return f"{score:.1%}" if is_probability else amount(score)


def diagnosis(found: Diagnosis, *, is_regression: bool, most: int = 3) -> Iterator[Block]:
    """Show a person with no option how near they get, and what would open a way."""
    if found.is_enough:
        yield Facts({"A further search found a change that works": found.sentence})
        yield Notes(["It may be larger than it needs to be. Allow more work for the smallest."])
        return
    nearest: list[Block] = [Facts({"The nearest that was found": found.sentence})]
    if found.is_undependable:
        caution = "It works with these very values, but may not if the person goes further."
        nearest.append(Notes([caution]))
    elif found.knockouts:
        refuses = "refuse" if len(found.knockouts) > 1 else "refuses"
        named = name_knockouts(found.knockouts)
        nearest.append(Notes([f"Whatever the score, {named} still {refuses} this person."]))
    elif found.cut is not None:
        rule, *scores = found.cut
        is_share = rule.shows_as_percentage(scores)
        now, then = (score_shown(score, is_share) for score in scores)
        moved = f"The score would go from {now} to {then}, which is not enough."
        nearest.append(Notes([f"{moved} {rule.in_words('it', is_probability=is_share)}"]))
    elif found.score_now is not None and found.score_nearest is not None:
        now, then = map(
            amount if is_regression else "{:.1%}".format, (found.score_now, found.score_nearest)
        )
        measure = "prediction" if is_regression else "probability of the desired outcome"
        nearest.append(
            Notes([f"The {measure} would go from {now} to {then}, which is not enough."])
        )
    table = pd.DataFrame(
        [(opening.summary, opening.example) for opening in found.openings],
        columns=["Loosening", "An option that it opens"],
    )
    said = [f"{summary} Then: {example}" for summary, example in table.head(most).to_numpy()]
    none = "No single further variable or wider range was found to open one."
    opening: list[Block] = [Facts({"What would open a way": each}) for each in said[:1] or [none]]
    opening += [Facts({"Or": each}) for each in said[1:]]
    if said:
        opening.append(
            Notes(
                ["Each is tried alone. Whether the person can really change it is yours to judge."]
            )
        )
    yield Row([nearest, opening], bordered=True)
    if len(table) > most:
        yield Table(f"All {len(table)} loosenings", table, name="loosenings")


def holding(adviser: Adviser, answer: Answer) -> Iterator[Block]:
    """Count the options that still work, in each case that the advice is tried in."""
    options, others = adviser.holds(answer.rows), adviser.under_others(answer.rows)
    marks = {f"Under {label}": others[label] for label in others}
    if others.shape[1] > 1:
        marks["Under all of those"] = options["holds_models"]
    if "holds_variants" in options:
        words = adviser.checks.words[0]
        marks = {words[0].upper() + words[1:]: options["holds_variants"], **marks}
    if marks:
        cases = [(case, int(held.sum()), held.mean()) for case, held in marks.items()]
        yield Table(
            "Does the advice hold?",
            pd.DataFrame(cases, columns=["Case", "Options that work", "Share"]),
            options.rename(columns=LABELS).set_axis(options.index + 1).rename_axis("option"),
            f"{TERMS['holds']} The CSV has each option.",
            name="advice-holds",
            headings={"Share": Heading("Share", ".1%")},
        )
