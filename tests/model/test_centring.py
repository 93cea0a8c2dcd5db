import numpy as np
import pandas as pd
import torch
from torch.testing import assert_close

from mnam.columns.dataset import Dataset
from mnam.model.centring import centred, with_neutral_rows
from mnam.model.gates import AdditiveGate
from mnam.model.tables import Tables
from mnam.terms.learning import learn_encoder
from mnam.terms.placement import Placement

FEATURES = pd.DataFrame({"x": [0.0, 1, 1, 5, np.nan], "c": pd.Categorical([*"aaabb"])})
ENCODER = learn_encoder(Dataset(FEATURES, np.zeros(5)), 8)
ROWS = Placement.of(torch.from_numpy(ENCODER.encode(FEATURES)), ENCODER)
VALUES = torch.rand(9, 1, 6, generator=torch.Generator().manual_seed(0))
TABLES = Tables(VALUES, torch.tensor([[0.5, -1.0]]), AdditiveGate(2))


def test_centring_changes_no_prediction():
    assert_close(vars(centred(TABLES, ENCODER, VALUES[:, 0, :2]).modes(ROWS)), vars(TABLES.modes(ROWS)))


def test_only_rows_that_training_never_reached_become_the_average():
    values = with_neutral_rows(TABLES, ENCODER).values
    assert torch.equal(values[:7], VALUES[:7])
    assert_close(values[7:], (0.6 * VALUES[5] + 0.4 * VALUES[6]).expand(2, -1, -1))
