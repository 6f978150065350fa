"""The other sensitive values at which a model is tried."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.policy import Bands, band_middles
from fairexplain.datasets.schema import Level, kind_of
from fairexplain.datasets.special import without_codes
from fairexplain.datasets.variants import Variants, with_derived
from fairexplain.models.base import Model
from fairexplain.models.searched import SearchedModel


def variants_to_try(
    model: Model,
    data: Dataset,
    sensitive: Sequence[str],
    proxy: Mapping[str, Sequence[Level]] | None,
    values: Mapping[str, Sequence[Level]] | None,
    bands: Bands | None = None,
) -> Variants:
    """A study's model is tried at the study's own values, so that it scores as it was listed.

    Otherwise an attribute with ``bands`` is tried at the middle of each. No special code is
    tried as a number.
    """
    numbers = [
        name
        for name in data.codebook.special
        if name in data.frame and kind_of(data.frame[name]) == "numeric"
    ]
    frame = data.frame.assign(**without_codes(data.frame[numbers], data.codebook))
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
    return with_derived(Variants.of(frame, sensitive, proxy=proxy, values=values), data)
