"""Pairing the predictions of variants with those of the units that they vary."""

from collections.abc import Iterator
from itertools import product

import pandas as pd

from samefold.core.settings import Ablations, LearningCurve, Variant


def with_variants(
    predictions: pd.DataFrame, question: Ablations | LearningCurve
) -> Iterator[tuple[dict[str, str], pd.DataFrame, list[tuple[Variant, pd.DataFrame]]]]:
    """For each protocol and model that the question is asked of: its rows, and its variants'."""
    units = dict(iter(predictions.groupby(["protocol", "model"], sort=False)))
    for protocol, model in product(question.protocols or [], question.models or []):
        varied = [(v, units[v.key, model]) for v in question.variants() if v.protocol == protocol]
        yield {"protocol": protocol, "model": model}, units[protocol, model], varied
