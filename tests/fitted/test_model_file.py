import json
import sys
from pathlib import Path

import pytest
import torch
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from safetensors import safe_open
from safetensors.torch import load_file, save, save_file

from mnam import InputError, load
from mnam.io.digest import sealed


class OwnGate(torch.nn.Module):
    def __init__(self, members, k):
        super().__init__()
        self.latent = k

    def forward(self, latent):
        return 2 * latent


@pytest.fixture
def saved(house_model, tmp_path):
    house_model.save(path := tmp_path / "my modèle [1].safetensors")
    return path


def rewrite(path, change):
    """With a digest that matches, so that the checks behind it are reached."""
    with safe_open(path, "pt") as stored:
        document = json.loads(stored.metadata()["mnam"])
    tensors = {name: x.clone() for name, x in load_file(path).items()}
    change(document, tensors)
    path.write_bytes(sealed(save(tensors, {"mnam": json.dumps(document)})))


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"gate": "mlp"},
        {"gate": "mlp", "predictor": "ensemble"},
        {"model": "nam", "periodic": "sold:7d:2"},
    ],
    ids=str,
)
def test_a_loaded_model_predicts_exactly_as_the_saved_one(
    given, make_estimator, make_houses, new_houses, tmp_path
):
    houses = make_houses()
    model = make_estimator(**given).fit(houses.drop(columns="price"), houses["price"])
    model.save(tmp_path)
    loaded = load(tmp_path)
    assert loaded.fitted_.settings == model.fitted_.settings and loaded.n_modes_ == model.n_modes_
    assert_array_equal(loaded.flags(new_houses), model.flags(new_houses))
    for _ in range(2):
        found, expected = loaded.predict_distribution(new_houses), model.predict_distribution(new_houses)
        for part in ("weights", "means", "stds"):
            assert_array_equal(getattr(found, part), getattr(expected, part))
        loaded.fitted_, model.fitted_ = loaded.fitted_.as_ensemble(), model.fitted_.as_ensemble()


def test_it_explains_the_same_and_saves_to_the_same_bytes(house_model, saved):
    loaded = load(saved)
    for table in ("curves", "importances", "modes"):
        assert_frame_equal(getattr(loaded, table)(), getattr(house_model, table)(), check_exact=True)
    loaded.save(again := saved.with_name("again"))
    assert again.read_bytes() == saved.read_bytes()


def test_its_size_does_not_grow_with_the_training_rows(make_estimator, make_houses, tmp_path):
    for rows in (300, 3000):
        houses = make_houses(rows)
        make_estimator(options={"shape.knots": 8}).fit(houses[["size", "town"]], houses["price"]).save(
            tmp_path / str(rows)
        )
    assert (tmp_path / "3000").stat().st_size < 1.05 * (tmp_path / "300").stat().st_size


@pytest.mark.parametrize("length", [0, 5, 100, -2000, -1])
def test_a_truncated_file_is_refused(saved, length):
    saved.write_bytes(saved.read_bytes()[:length])
    with pytest.raises(InputError, match="damaged, cut short"):
        load(saved)


@pytest.mark.parametrize(
    "change",
    [
        lambda document, _: document.pop("target"),
        lambda document, _: document["terms"].pop(),
        lambda document, _: document.update(predictors=[]),
        lambda document, _: document.update(terms=["size"]),
        lambda _, tensors: tensors["glassbox.values"][-1].fill_(torch.nan),
        lambda _, tensors: tensors.update({"glassbox.log_prior": torch.zeros(1, 5)}),
    ],
)
def test_a_file_that_does_not_add_up_is_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(InputError, match="damaged"):
        load(saved)


def test_other_files_are_told_apart(saved):
    rewrite(saved, lambda document, _: document.update(format=99))
    with pytest.raises(InputError, match="newer mnam"):
        load(saved)
    save_file({"weight": torch.ones(1)}, saved)
    with pytest.raises(InputError, match="not an mnam model"):
        load(saved)
    with pytest.raises(InputError, match="no model at"):
        load(saved.parent)


def test_loading_imports_nothing_that_the_file_names(saved, new_houses, tmp_path, monkeypatch):
    (tmp_path / "named_by_the_file.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    nodes = {node: {"_target_": "named_by_the_file.Thing"} for node in ("shape", "gate", "regularizer")}
    rewrite(saved, lambda document, _: document["settings"].update(nodes))
    load(saved).predict(new_houses)
    assert "named_by_the_file" not in sys.modules


def test_a_failed_save_leaves_the_old_file(house_model, saved, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        house_model.save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]


def test_a_users_own_gate_is_saved_only_as_its_glass_box(make_estimator, make_houses, tmp_path):
    houses, options = make_houses(), {"gate._target_": f"{__name__}:OwnGate"}
    model = make_estimator(options=options).fit(houses[["size"]], houses["price"])
    model.save(tmp_path)
    assert list(load(tmp_path).fitted_.predictors) == ["glassbox"]
    assert_array_equal(load(tmp_path).predict(houses), model.predict(houses))
    with pytest.raises(InputError, match="gate of your own"):
        model.set_params(predictor="ensemble").fit(houses[["size"]], houses["price"]).save(tmp_path)
