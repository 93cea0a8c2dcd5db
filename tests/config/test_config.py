import json

import pytest

from mnam.config.plain import from_plain, to_plain
from mnam.config.plugins import Plugin
from mnam.config.settings import RunSettings, Season
from mnam.errors import InputError


def test_settings_survive_json():
    given = {
        "data": {"missing": -200, "drop": ["a", 7]},
        "shape": {"_target_": "my.Shape", "width": 3, "hidden": 8},
        "model": {"options": {"plugin": "kept as it is"}},
        "periodic": ["t:24:3", {"column": "a:b", "period": 7}],
        "trainer": {"batch_size": 0.25},
    }
    settings = from_plain(RunSettings, given)
    assert (settings.data.missing, settings.data.drop) == (("-200",), ("a", "7"))
    assert (settings.shape.plugin, settings.shape.hidden) == (Plugin("my.Shape", {"width": 3}), (8,))
    assert settings.periodic == (Season("t", "24", 3), Season("a:b", 7))
    assert from_plain(RunSettings, json.loads(json.dumps(to_plain(settings)))) == settings
    assert from_plain(RunSettings, {}) == from_plain(RunSettings, to_plain(RunSettings())) == RunSettings()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"member": 3}, ["no setting 'member'", "Did you mean 'members'", "algorithm"]),
        ({"gate": {"hiden": 3}}, ["'gate.hiden'", "name, hidden"]),
        ({"algorithm": "em"}, ["algorithm=em", "'st' or 'ht'"]),
        ({"k": "many"}, ["k=many", "integer", "'auto'"]),
        ({"k": 2.5}, ["k=2.5"]),
        ({"k": True}, ["k=True"]),
        ({"seed": -1}, ["seed=-1", "0"]),
        ({"learning_rate": float("nan")}, ["learning_rate=nan"]),
        ({"regularizer": {"dropout": 1}}, ["regularizer.dropout=1", "less than 1"]),
        ({"quantiles": [0.5, 90]}, ["quantiles", "90", "less than 1"]),
        ({"periodic": "t"}, ["period is missing"]),
        ({"periodic": {"column": "t", "period": 2, "oder": 3}}, ["oder"]),
        ({"data": {"group": "a", "time": "b"}}, ["either data.group or data.time"]),
    ],
)
def test_a_mistake_is_refused_in_one_line(given, words):
    with pytest.raises(InputError) as error:
        from_plain(RunSettings, given)
    assert "\n" not in str(error.value) and all(word in str(error.value) for word in words), error.value
