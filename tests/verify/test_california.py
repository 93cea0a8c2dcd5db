import pytest

pytestmark = pytest.mark.verify


def test_the_defaults(scores):
    found = scores()["glassbox"]
    assert found["crps"] <= 0.202 and abs(found["balance"] - 1) <= 0.01


def test_four_modes(scores):
    found = scores("k=4")
    pool, box = found["ensemble"], found["glassbox"]
    assert pool["mae"] <= 0.295 and pool["nll"] <= 0.24 and pool["crps"] <= 0.21
    assert box["mae"] <= 0.30 and box["nll"] <= 0.27


def test_hard_thresholding_beats_the_paper(scores):
    assert scores("k=2", "algorithm=ht", "gate=mlp", "predictor=ensemble")["ensemble"]["mode_mae"] <= 0.42


def test_pnam_beats_the_paper(scores):
    assert scores("model=pnam", "predictor=ensemble")["ensemble"]["likelihood"] >= 0.70


@pytest.mark.parametrize(("model", "fit", "fall"), [("nam", "rmse", 3.5), ("mnam", "crps", 2)])
def test_the_concurvity_penalty_is_cheap(scores, model, fit, fall):
    plain, penalised = scores(f"model={model}"), scores(f"model={model}", "regularizer=concurvity")
    assert plain["ensemble"]["mae"] <= 0.40
    for predictor in plain:
        assert plain[predictor]["concurvity"] >= fall * penalised[predictor]["concurvity"]
        assert penalised[predictor][fit] <= 1.05 * plain[predictor][fit]
