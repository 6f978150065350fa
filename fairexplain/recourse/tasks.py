"""Running many people's tasks side by side, so that one call to a model serves them all.

A task is a generator. It yields a query whenever it needs a model's own word on some points, and is
sent the reply. So a solver is written for one person, and a model is still asked about thousands.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from time import monotonic
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from fairexplain.recourse.grid import Grid
from fairexplain.recourse.person import Heading

T = TypeVar("T")

#: No further task starts while this many rows wait for a model, which bounds the memory.
_ROWS_AT_ONCE = 32_768


class Query(NamedTuple):
    """Some points of a person's grid, and what is wanted for each of their rows."""

    measure: Callable[[pd.DataFrame], np.ndarray]
    grid: Grid
    points: np.ndarray
    #: The columns that the measure takes.
    heading: Heading


class Reply(NamedTuple):
    values: np.ndarray
    #: The query's share of the time that the call took.
    seconds: float


Task: TypeAlias = Generator[Query, Reply, T]


def run_alone(task: Task[T]) -> T:
    (result,) = run_together([task])
    if isinstance(result, Exception):
        raise result
    return result


def run_together(tasks: Iterable[Task[T]]) -> list[T | Exception]:
    """Each task's result, or the error that ended it. One task's error ends no other."""
    results: list[Any] = []
    waiting: list[tuple[int, Task[T], Query]] = []

    def advance(number: int, task: Task[T], reply: Any) -> int:
        """Run a task up to its next query, and give the rows of that."""
        try:
            query = task.throw(reply) if isinstance(reply, Exception) else task.send(reply)
        except StopIteration as end:
            results[number] = end.value
        except Exception as error:
            results[number] = error
        else:
            waiting.append((number, task, query))
            return len(query.points)
        return 0

    def answer_all() -> int:
        asked = waiting.copy()
        waiting.clear()
        pairs = zip(asked, _replies([query for _, _, query in asked]), strict=True)
        return sum(advance(number, task, reply) for (number, task, _), reply in pairs)

    rows = 0
    for number, task in enumerate(tasks):
        results.append(None)
        rows += advance(number, task, None)
        while rows >= _ROWS_AT_ONCE:
            rows = answer_all()
    while waiting:
        answer_all()
    return results


def _replies(queries: Sequence[Query]) -> list[Reply | Exception]:
    """Answer the queries, in one call for each measure and table."""
    alike = defaultdict(list)
    for place, query in enumerate(queries):
        alike[query.measure, query.grid.table].append(place)
    replies: dict[int, Reply | Exception] = {}
    for places in alike.values():
        replies.update(zip(places, _in_one_call([queries[k] for k in places]), strict=True))
    return [replies[place] for place in range(len(queries))]


def _in_one_call(queries: Sequence[Query]) -> list[Reply | Exception]:
    """If the model refuses the rows, each half is asked alone, until the culprits are found."""
    start, first = monotonic(), queries[0]
    counts = [len(query.points) for query in queries]
    people = np.repeat([query.grid.person for query in queries], counts)
    points = np.concatenate([query.points for query in queries])
    try:
        values = first.measure(first.grid.table.rows(people, points, first.heading))
    except Exception as error:
        if len(queries) == 1:
            return [error]
        middle = len(queries) // 2
        return _in_one_call(queries[:middle]) + _in_one_call(queries[middle:])
    pace, ends = (monotonic() - start) / len(points), np.cumsum(counts).tolist()
    pairs = zip(counts, ends, strict=True)
    return [Reply(values[end - count : end], pace * count) for count, end in pairs]
