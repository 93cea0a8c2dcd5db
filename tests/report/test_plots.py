import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from mnam import InputError, plots
from mnam.report.curve_figures import overview_figure
from mnam.report.view import View


def lines_of(axes):
    """Each mode's line, as its points and the width of each segment."""
    drawn = [
        own for own in axes.collections if isinstance(own, LineCollection) and len(own.get_segments()) > 5
    ]
    return [(np.array(own.get_segments())[:, 0], np.array(own.get_linewidths())) for own in drawn]


@pytest.fixture(scope="module")
def houses(make_houses):
    return make_houses(60, seed=2)


def test_every_figure_saves_as_pdf_and_shows_in_a_notebook(house_model, houses):
    X, y = houses.drop(columns="price"), houses["price"]
    figures = [
        plots.curves(house_model, ["age", "town", "sold"], spread=True),
        plots.activation(house_model, "town", [{"garden": True}, {"sold": "2021-03-04", "age": None}]),
        plots.importances(house_model),
        plots.modes(house_model),
        plots.concurvity(house_model),
        plots.calibration(house_model, X, y),
        plots.explanation(house_model),
    ]
    for figure in figures:
        figure.savefig(buffer := io.BytesIO(), format="pdf")
        assert buffer.getvalue().startswith(b"%PDF")
        assert figure.canvas.manager is None
    assert figures[-1]._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("part", ["mean", "variance", "logit"])
def test_the_drawn_curves_are_the_models(house_model, part):
    knots = house_model.curves().query("term == 'size' and kind == 'knot'")
    lines = lines_of(plots.curves(house_model, "size", part, level=False).axes[0])
    assert len(lines) == 2
    for mode, (points, _) in enumerate(lines):
        np.testing.assert_allclose(points, knots.loc[knots["mode"] == mode, ["x", part]][:-1], atol=1e-6)


def test_activation_draws_what_the_model_predicts_for_the_subgroup(house_model, houses):
    where = houses.drop(columns=["price", "size"]).iloc[3].to_dict()
    for mode, (points, widths) in enumerate(lines_of(plots.activation(house_model, "size", where).axes[0])):
        predicted = house_model.predict_distribution(pd.DataFrame({"size": points[:, 0], **where}))
        np.testing.assert_allclose(points[:, 1], predicted.means[:, mode], atol=0.01)
        np.testing.assert_allclose(widths, 0.8 + 4 * predicted.weights[:, mode], atol=1e-3)


def test_an_explained_row_adds_up_to_its_likeliest_mode(house_model, houses):
    X = houses.drop(columns="price")
    predicted = house_model.predict_distribution(X.iloc[[5]])
    best = predicted.weights[0].argmax()
    base = house_model.curves().query("term == 'intercept'")["mean"].iloc[best]
    bars = plots.explanation(house_model, X, 5).axes[0].patches
    assert base + sum(bar.get_width() for bar in bars) == pytest.approx(predicted.means[0, best], rel=1e-4)


def test_targets_drawn_from_the_model_are_calibrated(house_model, make_houses):
    X = make_houses(3000).drop(columns="price")
    y = house_model.predict_distribution(X).sample(1, np.random.default_rng(0))[:, 0]
    promised, covered = plots.calibration(house_model, X, y).axes[0].lines[0].get_data()
    np.testing.assert_allclose(covered, promised, atol=3)


def test_dollars_are_not_formulas(make_estimator):
    name, rng = r"$\frac$ in $", np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice([r"$\x$", "$1-$2"], 60), r"$_^$": rng.random(60)})
    model = make_estimator().fit(X, pd.Series(rng.random(60), name=r"$\y$"))
    for draw in (plots.curves, plots.importances, plots.modes, plots.concurvity, plots.explanation):
        (figure := draw(model)).draw_without_rendering()
    assert r"\$\frac\$ in \$" in [text.get_text() for text in figure.findobj(Text)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X: plots.curves(model, ["sise"]), "no term 'sise'"),
        (lambda model, X: plots.curves(model, part="spread"), "part must be"),
        (lambda model, X: plots.activation(model, "size", {"twon": "Ayr"}), "no column 'twon'"),
        (lambda model, X: plots.activation(model, "size", {"town": "Derby"}), "no level 'Derby'"),
        (lambda model, X: plots.calibration(model, X, [1.0]), "one finite number"),
        (lambda model, X: plots.explanation(model, X, 60), "no row 60"),
        (lambda model, X: plots.report(model, X), "both X and y"),
    ],
)
def test_mistakes_are_named(house_model, houses, call, message):
    with pytest.raises(InputError, match=message):
        call(house_model, houses.drop(columns="price"))


@pytest.mark.parametrize("kind", ["amounts", "capped", "claims", "tips", "ratings", "rare", "busy", "own"])
def test_every_figure_draws_under_every_family(fitted, kind):
    model, X, y = fitted(kind)
    figures = [plots.curves(model, "x", spread=True), plots.activation(model, "x"), plots.importances(model)]
    for figure in (
        *figures,
        plots.modes(model),
        plots.calibration(model, X, y),
        row := plots.explanation(model, X, 1),
    ):
        figure.draw_without_rendering()
    assert f"Predicted y: {model.predict(X[1:2])[0]:.4g}" in row.texts[0].get_text()


def test_under_a_log_link_curves_multiply_and_a_point_mass_has_none(fitted):
    model = fitted("claims")[0]
    axes = plots.curves(model, "x").axes[0]
    (line,) = (own for own in axes.collections if isinstance(own, LineCollection) and len(own.get_segments()))
    knots = model.curves().query("term == 'x' and kind == 'knot'").iloc[1::2]
    np.testing.assert_allclose(np.array(line.get_segments())[:, 0, 1], knots["multiplier"][:-1])
    assert axes.get_yscale() == "log"
    assert "\N{MULTIPLICATION SIGN}1" in [label.get_text() for label in axes.get_yticklabels()]


def test_the_chance_of_a_claim_is_drawn_as_predicted(fitted):
    model, X, _ = fitted("claims")
    x, chances = plots.curves(model, "x", "chance").axes[0].lines[0].get_data()
    rows = pd.DataFrame({"x": x, "shop": X["shop"].mode()[0], "years": 1.0})
    np.testing.assert_allclose(chances, 1 - model.predict_distribution(rows).cdf(0), atol=1e-5)
    assert overview_figure(View(model.fitted_)).axes[0].get_title("left") == "x: chance"


@pytest.mark.parametrize("kind", ["claims", "rare"])
def test_an_explained_row_multiplies_up_to_its_mean_at_its_own_exposure(fitted, kind):
    model, X, _ = fitted(kind)
    base = model.curves().query("term == 'intercept'")["multiplier"].iloc[-1]
    factors = [1 + bar.get_width() for bar in plots.explanation(model, X, 1).axes[0].patches]
    assert base * np.prod(factors) == pytest.approx(model.predict_distribution(X[1:2]).means[0, -1], rel=1e-4)
    plots.explanation(model, X.assign(years=0.0)).draw_without_rendering()


@pytest.mark.parametrize("part", ["variance", "chance"])
def test_a_part_that_the_model_lacks_is_refused(fitted, part):
    with pytest.raises(InputError, match="part must be"):
        plots.curves(fitted("rare")[0], part=part)
