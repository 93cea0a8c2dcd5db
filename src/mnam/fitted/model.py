"""A fitted model: an encoder with its named predictors."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import torch

from mnam.columns.prepare import Prepared
from mnam.columns.schema import Schema
from mnam.config.settings import DataSettings, FitSettings
from mnam.errors import InputError
from mnam.families.distribution import Distribution
from mnam.families.isolation import isolated_steps
from mnam.families.target import Target
from mnam.model.tables import Tables
from mnam.terms.encoder import Encoder
from mnam.terms.placement import Placement

BLOCK_CELLS = 2**21
READING_OPTIONS = (
    *("header", "header_line", "sheet", "separator", "quote", "encoding", "decimal", "date_order", "missing"),
    *("features", "drop", "categorical", "numeric", "time", "exposure", "id"),
)
"""The data settings that a model remembers. Where its table came from is not among them."""


@dataclass(frozen=True)
class Findings:
    """What the training rows say about the readable model, kept so that it can be explained without them.

    All are on the standardised scale. `support` (table rows, k) counts the rows that each mode serves,
    and `band` is the standard error of its mean curve. `agreement` (k,) is the share of members that
    found a mode, and `overlap` (k, k) how far two modes' targets overlap, from 0 to 1. `by_k` has a
    row (k, CRPS, NLL) for each size of glass box tried. The correlations are between the `compared` terms.
    """

    shares: np.ndarray
    support: np.ndarray
    band: np.ndarray
    agreement: np.ndarray
    overlap: np.ndarray
    by_k: np.ndarray
    member_importances: np.ndarray
    compared: np.ndarray
    feature_correlation: np.ndarray
    contribution_correlation: np.ndarray


@dataclass(frozen=True)
class Fitted:
    """`predictors` holds "ensemble", "glassbox" or both. `chosen` has the values that `auto` settings took.

    `inputs` names the columns that it was given, used or not, in the order in which an array has them.
    `reading` is how its table was read, and `table_columns` all that the table had, the target included.
    `identity` tells a model that was read from a file from any other.
    """

    encoder: Encoder
    target: Target
    predictors: dict[str, Tables]
    settings: FitSettings
    findings: Findings | None = None
    schema: Schema | None = None
    inputs: tuple[str, ...] = ()
    chosen: dict[str, float | str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    reading: DataSettings = field(default_factory=DataSettings)
    table_columns: tuple[str, ...] = ()
    identity: str = ""

    def reading_as(self, schema: Schema, inputs: tuple[str, ...], settings: DataSettings) -> "Fitted":
        """The same model, able to read untyped tables as its own was read."""
        reading = DataSettings(**{name: getattr(settings, name) for name in READING_OPTIONS})
        return replace(self, schema=schema, inputs=inputs, reading=reading)

    def of_table(self, table: Prepared, settings: DataSettings) -> "Fitted":
        model = self.reading_as(table.schema, table.schema.names, settings)
        return replace(model, table_columns=tuple(name for name, _ in table.columns))

    @property
    def predictor(self) -> str:
        return "glassbox" if "glassbox" in self.predictors else "ensemble"

    @property
    def n_modes(self) -> int:
        """The glass box's modes, or the most that a member has."""
        return self.predictors[self.predictor].k

    def as_ensemble(self) -> "Fitted":
        """The same model, predicting with the pool."""
        if "ensemble" not in self.predictors:
            raise InputError("This model holds only its glass box, as its ensemble had a gate of your own.")
        findings = None if "glassbox" in self.predictors else self.findings
        return replace(self, predictors={"ensemble": self.predictors["ensemble"]}, findings=findings)

    def readable(self) -> tuple[Tables, Findings]:
        """The one model whose curves can be read: the glass box, or the average of one-mode members."""
        if self.findings is None:
            raise InputError(
                "The members' modes do not line up, so curves and explanations need a glass box. "
                "Fit with predictor=glassbox."
            )
        return self.predictors[self.predictor].averaged(), self.findings

    def placements(self, features: pd.DataFrame, width: int) -> Iterator[Placement]:
        """The typed rows in blocks, each small enough to hold `width` numbers for every row."""
        size = max(BLOCK_CELLS // (width + 4 * len(self.encoder.terms)), 16)
        for start in range(0, max(len(features), 1), 16 * size):
            rows = features.iloc[start : start + 16 * size]
            positions, exposure = torch.from_numpy(self.encoder.encode(rows)), self.encoder.exposures(rows)
            for first in range(0, max(len(rows), 1), size):
                own = None if exposure is None else torch.from_numpy(exposure[first : first + size])
                yield Placement.of(positions[first : first + size], self.encoder, own)

    @isolated_steps
    def blocks(self, features: pd.DataFrame, predictor: str | None = None) -> Iterator[Distribution]:
        """The predictive distribution, a block of rows at a time, so that memory stays bounded."""
        tables = predicting(self.settings, self.predictors[predictor or self.predictor])
        for rows in self.placements(features, tables.values[0].numel()):
            yield Distribution(tables.modes(rows, self.target.likelihood).pooled())

    def distribution(self, features: pd.DataFrame, predictor: str | None = None) -> Distribution:
        return Distribution.joined(list(self.blocks(features, predictor)))

    def mean(self, features: pd.DataFrame) -> np.ndarray:
        return np.concatenate([block.mean() for block in self.blocks(features)])


def predicting(settings: FitSettings, tables: Tables) -> Tables:
    """An ensemble of NAMs predicts by its members' average, and not by a pool."""
    return tables.averaged() if settings.model.is_mean_only else tables
