import numpy as np
import pandas as pd
import pytest

from fairexplain import FairexplainError
from fairexplain.datasets.groups import gap_groupings, group_labels
from fairexplain.datasets.variants import Variants

FRAME = pd.DataFrame(
    {
        "sex": ["f", "m", "m", None] * 25,
        "age": np.arange(100),
        "role": pd.Categorical(["wife", "husband", "child", "child"] * 25),
    }
)


def test_a_missing_value_is_a_group_of_its_own_and_no_variant():
    variants = Variants.of(FRAME, ["sex"])
    assert variants.weights == pytest.approx((1 / 3, 2 / 3))
    assert variants.own(FRAME)[:4].tolist() == [0, 1, 1, -1]
    assert group_labels(FRAME, ["sex"])["sex"][3] == "(missing)"


def test_a_numeric_attribute_is_tried_at_quantiles_or_as_stated():
    assert Variants.of(FRAME, ["age"]).values == ((10, 30, 50, 69, 89),)
    stated = Variants.of(FRAME, ["age"], values={"age": [20, 60]})
    assert stated.weights == pytest.approx((0.41, 0.59))
    assert stated.apply(FRAME, {"age": 60}).dtypes.equals(FRAME.dtypes)


def test_a_proxy_swap_leaves_everyone_else_alone():
    variants = Variants.of(FRAME, ["sex"], proxy={"role": ("husband", "wife")})
    swapped = variants.apply(FRAME, {"role": "husband"})
    assert swapped["role"][:4].tolist() == ["husband", "husband", "child", "child"]
    assert FRAME["role"][0] == "wife"


def test_gaps_compare_every_attribute_and_intersections_only_where_they_are_large():
    def sizes(copies):
        groupings = gap_groupings(
            group_labels(pd.concat([FRAME] * copies), ["age", "sex"])
        ).values()
        return [codes.max() + 1 for codes in groupings]

    assert sizes(2) == [5, 3]
    assert sizes(10) == [5, 3, 15]


def test_too_many_combinations_are_refused_with_the_limit():
    with pytest.raises(FairexplainError, match=r"300 combinations.*limit is 256"):
        Variants.of(FRAME.astype({"age": str}), ["age", "role"])
