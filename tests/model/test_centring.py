import numpy as np
import pandas as pd
import torch
from torch.testing import assert_close

from mnam.columns.dataset import Dataset
from mnam.families.gaussian import Gaussian
from mnam.families.likelihood import ORDINARY, Likelihood
from mnam.model.centring import centred, with_neutral_rows
from mnam.model.gates import AdditiveGate
from mnam.model.tables import Tables
from mnam.terms.learning import learn_encoder
from mnam.terms.placement import Placement

FEATURES = pd.DataFrame({"x": [0.0, 1, 1, 5, np.nan], "c": pd.Categorical([*"aaabb"])})
ENCODER = learn_encoder(Dataset(FEATURES, np.zeros(5)), 8)
ROWS = Placement.of(torch.from_numpy(ENCODER.encode(FEATURES)), ENCODER)
VALUES = torch.rand(9, 1, 6, generator=torch.Generator().manual_seed(0))
TABLES = Tables(
    VALUES, torch.tensor([[0.5, -1.0]]), torch.full((1, 2), ORDINARY), AdditiveGate(2), Likelihood(Gaussian())
)


def test_centring_changes_no_prediction():
    after, before = centred(TABLES, ENCODER, VALUES[:, 0, :2]).modes(ROWS), TABLES.modes(ROWS)
    assert_close((*after.parameters, after.log_weights), (*before.parameters, before.log_weights))


def test_only_rows_that_training_never_reached_become_the_average():
    values = with_neutral_rows(TABLES, ENCODER).values
    assert torch.equal(values[:7], VALUES[:7])
    assert_close(values[7:], (0.6 * VALUES[5] + 0.4 * VALUES[6]).expand(2, -1, -1))
