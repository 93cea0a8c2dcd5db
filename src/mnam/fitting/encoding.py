"""A data set as the tensors that training takes."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from mnam.columns.dataset import Dataset
from mnam.config.settings import FitSettings
from mnam.families.family import Family
from mnam.families.support import commonest
from mnam.families.target import Target, learn_target
from mnam.fitting.planning import max_knots
from mnam.fitting.screening import screened
from mnam.fitting.units import effective_rows
from mnam.fitting.validation import validation_masks
from mnam.terms.encoder import Encoder
from mnam.terms.learning import learn_encoder
from mnam.training.task import Task


@dataclass(frozen=True)
class Encoded:
    """All that is the same for every family."""

    data: Dataset
    settings: FitSettings
    encoder: Encoder
    positions: Tensor
    held_out: Tensor
    usable: Tensor | None
    independent_rows: float
    notes: list[str]

    @classmethod
    def of(cls, data: Dataset, settings: FitSettings) -> "Encoded":
        """Choose the validation rows and the columns, learn the knots, and encode the rows once."""
        held_out, independent = validation_masks(data, settings.members, settings), effective_rows(data)
        data, columns, notes = screened(data, settings.periodic, held_out)
        encoder, usable = learn_encoder(data, max_knots(data, settings), settings.periodic), None
        if columns is not None:
            by_row = [term.axis.column for term in encoder.terms for _ in range(term.size)]
            usable = pad(torch.tensor(columns[by_row].to_numpy(bool)), (1, 0), value=True)
        positions = torch.from_numpy(encoder.encode(data.features)).contiguous()
        return cls(data, settings, encoder, positions, torch.from_numpy(held_out), usable, independent, notes)

    def task(self, family: Family) -> tuple[Task, Target]:
        data, settings = self.data, self.settings
        exposure = self.encoder.exposures(data.features)
        target = learn_target(data.target_name, data.target, family, settings, exposure)
        standardised = target.standardise(data.target)
        weights = np.ones(len(data)) if data.weights is None else data.weights / data.weights.mean()
        wants_spike = not settings.family.exact and family.link == "identity" and exposure is None
        task = Task(
            self.encoder,
            target.for_training,
            self.positions,
            torch.from_numpy(standardised),
            torch.tensor(weights).float(),
            self.held_out,
            exposure=None if exposure is None else torch.from_numpy(exposure).float(),
            spike=commonest(standardised) if wants_spike else None,
            zero=float(target.standardise(np.zeros(1))[0]) if settings.family.exact else math.nan,
            independent_rows=self.independent_rows,
            usable=self.usable,
        )
        return task, target
