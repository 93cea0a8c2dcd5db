import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from mnam import InputError, plots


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
