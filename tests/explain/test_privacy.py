import numpy as np
import pytest

from mnam.explain.modes import conditions
from mnam.explain.privacy import discreet
from mnam.terms.axes import Levels
from mnam.terms.encoder import Encoder
from mnam.terms.term import Term


@pytest.mark.parametrize(
    ("counts", "own", "where"),
    [([4, 6, 90], [4, 6, 0], ["who is Bob"]), ([4, 6, 90], [4, 0, 0], []), ([4, 4, 4], [4, 0, 0], [])],
)
def test_a_condition_names_no_rare_level(counts, own, where):
    term = Term("who", (Levels("who", levels=("Ann", "Bob", "Cy")),), (*counts, 0, 0))
    own, total = (np.array([sum(rows), *rows, 0, 0], float) for rows in (own, counts))
    assert conditions(Encoder((term,)), own, total)["where"].tolist() == where


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("Column 'town': merged 'O'Neil ' into 'o' Neil'.", "Column 'town': merged …."),
        ("Column 'town': merged 'AYR' into 'Ayr'.", "Column 'town': merged … into 'Ayr'."),
        ("The model's 'size' isn't the fold's.", "The model's 'size' isn't the fold's."),
    ],
)
def test_notes_quote_only_columns_and_common_labels(note, shown, house_model):
    assert discreet([note], house_model.fitted_) == [shown]
