"""The other sensitive values at which a model is tried."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import pandas as pd

from fairexplain.datasets.policy import Bands, band_middles
from fairexplain.datasets.schema import Level, kind_of
from fairexplain.datasets.variants import Variants
from fairexplain.models.base import Model
from fairexplain.models.searched import SearchedModel


def variants_to_try(
    model: Model,
    frame: pd.DataFrame,
    sensitive: Sequence[str],
    proxy: Mapping[str, Sequence[Level]] | None,
    values: Mapping[str, Sequence[Level]] | None,
    bands: Bands | None = None,
) -> Variants:
    """A study's model is tried at the study's own values, so that it scores as it was listed.

    Otherwise an attribute with ``bands`` is tried at the middle of each.
    """
    if isinstance(model, SearchedModel) and not values:
        own = model.variants
        if own.swap and proxy == dict(zip(own.columns, own.values, strict=True)):
            return own
        if not (own.swap or proxy) and set(own.columns) == set(sensitive):
            return own
        values = {
            name: tried
            for name, tried in zip(own.columns, own.values, strict=True)
            if name in sensitive and kind_of(frame[name]) == "numeric"
        }
    if bands and isinstance(values or {}, Mapping):
        middles = {name: band_middles(frame[name], edges) for name, edges in bands.items()}
        values = {name: each for name, each in middles.items() if len(each) > 1} | {
            **(values or {})
        }
    return Variants.of(frame, sensitive, proxy=proxy, values=values)
