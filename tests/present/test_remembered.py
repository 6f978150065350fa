"""A section that is shown again and again, as on a page at every click."""

from collections import Counter

import plotly.graph_objects as go

from fairexplain.present.blocks import Chart, Choice, Row, Section, remembered


def test_each_chart_is_drawn_once_also_within_rows_and_choices():
    work = Counter()

    def chart(name):
        def draw():
            work[name] += 1
            return go.Figure(layout={"meta": name})

        return Chart(name, draw, "")

    def blocks():
        work["blocks"] += 1
        options = {"By": {"Sex": ["sex"], "Age": ["age"]}}  # a list has no hash
        yield from (Row([[chart("row")]]), Choice(options, lambda names: [chart(names[0])]))

    section = remembered(Section("Groups", blocks))
    assert not work
    for _ in range(2):
        row, choice = section.blocks()
        picked = [choice.blocks(option)[0] for option in choice.controls["By"].values()]
        drawn = [each.draw().layout.meta for each in (row.cells[0][0], *picked)]
        assert drawn == ["row", "sex", "age"]
    assert work == {"blocks": 1, "row": 1, "sex": 1, "age": 1}
