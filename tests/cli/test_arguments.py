"""From the words of a command to its settings."""

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from mnam import MNAMRegressor
from mnam.cli.app import CONF
from mnam.cli.main import main
from mnam.config.settings import FitSettings, RunSettings

CHOICES = [
    f"{path.parent.name}={path.stem}"
    for path in sorted(CONF.glob("*/*.yaml"))
    if path.parent.name != "search"
]


@pytest.fixture
def settings_of(monkeypatch, tmp_path):
    def compose(*arguments):
        seen = []
        monkeypatch.setattr("mnam.cli.fit.run", seen.append)
        assert main(["fit", *arguments]) == 0
        return seen[0]

    monkeypatch.chdir(tmp_path)
    return compose


@pytest.mark.parametrize("choice", CHOICES)
def test_every_config_composes_and_is_valid(settings_of, choice):
    assert isinstance(settings_of(choice), RunSettings)


def test_the_command_line_and_the_estimator_share_their_defaults(settings_of):
    found = vars(settings_of())
    assert vars(MNAMRegressor()._settings()[0]) == {name: found[name] for name in vars(FitSettings())}


def test_an_override_beats_a_preset_in_either_order(settings_of):
    found = settings_of("regularizer.weight_decay=0.5", "regularizer=paper", "shape=exu", "gate=mlp")
    assert found.regularizer.weight_decay == 0.5 and found.regularizer.output_penalty > 0
    assert (found.shape.name, found.gate.name) == ("exu", "mlp")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(st.text("aé1 .,=:()[]{}$\\/'\"*?#-", min_size=1).map("x{}".format))
@example("007")
@example("true")
@example("C:\\my data\\")
@example("${oc.env:HOME}")
def test_a_path_or_name_arrives_as_typed(settings_of, text):
    found = settings_of(f"data.path={text}", f"data.target={text}", f"out={text}")
    assert (found.data.path, found.data.target, found.out, found.data.name) == (text, text, text, "file")


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("a,b c", ("a", "b c")),
        ("[a, b]", ("a", "b")),
        ("size (m, approx),T [°C]", ("size (m, approx)", "T [°C]")),
        ("'a,b',007,-200", ("a,b", "007", "-200")),
        ("[kg] net,gross [kg]", ("[kg] net", "gross [kg]")),
        ("[]", ()),
    ],
)
def test_lists_split_at_commas_outside_quotes_and_brackets(settings_of, text, items):
    assert settings_of(f"data.drop={text}").data.drop == items
