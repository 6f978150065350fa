"""The columns that an alternative may read."""

from __future__ import annotations

from collections.abc import Mapping

from fairexplain.api.alternatives.rows import Rows
from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.datasets.derived import derived_in, moved_by
from fairexplain.errors import FairexplainError, Question, listing, require_known
from fairexplain.models.monotone import find_unconstrainable
from fairexplain.models.wrapped import WrappedModel, as_model


def names_columns(champion: Case) -> bool:
    """Whether it is known which columns the champion reads. A function is merely given them all."""
    model = champion.require_model()
    if not isinstance(model, WrappedModel) or model.names_columns:
        return True
    if hasattr(model.estimator, "n_features_in_"):  # it reads every column of its array
        return True
    if model.features is None:
        return False
    # A function that is saved without `features` is stored with all of its data's columns.
    columns = {*champion.whole.expanded.frame} - {*result_columns(champion)}
    return not (champion.id and columns <= {*model.features})


def readable_columns(
    case: Case, rows: Rows, columns: list[str] | None, directions: Mapping[str, str]
) -> list[str]:
    """The ``columns`` that are named, or else the champion's own that are not sensitive.

    Of its own, those through which a candidate could break the ``directions`` are left out too.
    """
    data = rows.data.collapsed
    if columns is None:
        left_out = find_unconstrainable(data, directions)
        columns = [name for name in _own_columns(case, rows) if name not in left_out]
    columns = data.sets.variables(columns)
    sensitive = (*case.settings.sensitive, *case.settings.probability_columns)
    if named := [name for name in columns if name in sensitive]:
        raise FairexplainError(f"No alternative may read the sensitive {listing(named)}.")
    if not columns:
        raise FairexplainError("No column is left for an alternative to read. Name some.")
    require_known(columns, data.features, "column")
    return list(dict.fromkeys(columns))


def _own_columns(case: Case, rows: Rows) -> list[str]:
    """The data's usual sensitive columns are left out too, and what is derived from any of them.

    So is a column that only a knock-out reads.
    """
    data, splitting = rows.data.collapsed, rows.splitting
    sensitive = data.sets.variables([*case.settings.sensitive, *case.dataset.sensitive])
    sensitive += data.codebook.probability_columns
    derived = moved_by(derived_in(data.frame, data.codebook), sensitive)
    hidden = {*sensitive, splitting.split_time, splitting.split_group, *(d.name for d in derived)}
    inputs = [name for name in case.data.expanded.features if name not in result_columns(case)]
    read = as_model(case.require_model().without_policy, inputs).feature_names_in_
    own = [str(n) for n in data.sets.variables(inputs if read is None else read) if n not in hidden]
    if not names_columns(case):
        raise Question(
            "Which columns may an alternative read? The champion does not name its own, and the "
            "table may hold some that are known only after a decision.",
            {},
            f"Give them as `columns`, or each with --column. The table has {listing(own, 25)}.",
        )
    return own
