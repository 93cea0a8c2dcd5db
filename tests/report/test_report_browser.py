import shutil
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from mnam import load, plots

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
MARKUP = "</script><img src=x onerror=alert(1)>"
TIMES = "\N{MULTIPLICATION SIGN}"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def opened(browser, path, width=1200):
    """The page with no network. It must ask for nothing but itself, and log nothing."""
    address, problems = Path(path).resolve().as_uri(), []
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("request", lambda request: request.url == address or problems.append(request.url))
    page.goto(address)
    yield page
    assert "NaN" not in page.inner_html("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()
    assert not problems


def predicted(page):
    return float(page.get_attribute("#verdict strong", "data-mean"))


def test_the_controls_work_and_names_stay_text(browser, command, make_houses):
    table = make_houses().rename(columns={"size": "<script>", "price": "<i>price"})
    table["town"] = table["town"].replace("Ayr", MARKUP)
    table.to_csv("houses.csv", index=False)
    given = ("data.target='<i>price'", "by=town", "report=true", "report_rows=2", "steps=60")
    command("fit", "data.path=houses.csv", "out=run", *given)
    model, row = load("run"), table.drop(columns="<i>price").iloc[[1]]

    with opened(browser, "run/report.html") as page:
        assert page.inner_text("h1 em") == "<i>price"
        assert "<script>" in [title.strip() for title in page.locator("#panels h3").all_inner_texts()]
        assert MARKUP in page.inner_text("#by")
        assert page.locator("script").count() == 2 and not page.locator("img").count()

        def shapes():
            return page.eval_on_selector_all("#panels path", "paths => paths.map(p => p.getAttribute('d'))")

        for control in ("#band", "#spread", "#level", "[value=variance]", "[value=logit]", "#chips button"):
            before = shapes()
            page.locator(control).first.click()
            assert shapes() != before, control
        page.locator("#panels svg").first.hover()
        assert "Mode 1" in page.inner_text("#tip") and "Mode 0" not in page.inner_text("#tip")

        page.select_option("#along", label="<script>")
        page.select_option("#split", label="town")
        assert f"town = {MARKUP}" in page.locator("#subgroups h3").all_inner_texts()

        page.select_option("#start", label="Row 1")
        assert predicted(page) == pytest.approx(model.predict(row)[0], abs=0.3)
        page.get_by_role("combobox", name="town", exact=True).select_option(label="Bath")
        page.get_by_role("slider", name="age").fill("3")
        row = row.assign(town="Bath", age=3)
        assert predicted(page) == pytest.approx(model.predict(row)[0], abs=0.3)
        ends = page.inner_text("#verdict").split("between ")[1].split(". ")[0].rstrip(".").split(" and ")
        ends = [float(end.replace("\N{MINUS SIGN}", "-").replace(",", "")) for end in ends]
        assert ends == pytest.approx(model.predict_interval(row)[0], abs=6)

    with opened(browser, "run/report.html", width=360) as page:
        page.click("nav >> text=Curves")
        assert 0 <= page.locator("#curves h2").bounding_box()["y"] < 200


@pytest.mark.parametrize("columns", [0, 1, 60])
def test_a_page_with_no_terms_or_very_many(browser, make_estimator, tmp_path, columns):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.random((150, columns))).assign(constant=1.0).rename(columns=str), rng.random(150)
    model = make_estimator().fit(X, y)
    plots.report(model, X, y).save(tmp_path / "report.html")
    assert len(plots.curves(model).axes) == min(columns, 12)
    with opened(browser, tmp_path / "report.html") as page:
        middle = X.quantile(0.5, interpolation="lower").to_frame().T
        assert predicted(page) == pytest.approx(model.predict(middle)[0], abs=0.05)
        if columns > 9:
            page.click("#more")
            assert "12 other terms" in page.inner_text("#parts")
        assert page.locator("#panels svg").count() == min(columns, 48)


@pytest.mark.parametrize("setting", ["model=gbt", "predictor=ensemble"])
def test_a_page_without_a_glass_box(browser, command, make_houses, setting):
    make_houses().to_csv("houses.csv", index=False)
    command("evaluate", "data.path=houses.csv", "data.target=price", "out=run", "report=true", setting)
    with opened(browser, "run/report.html") as page:
        assert page.locator("#scores svg").count() == 2
        assert bool(page.locator("#panels svg").count()) == (setting == "predictor=ensemble")


def check_rows(page, model):
    """The page's mean and range are Python's, wherever the slider is."""
    page.get_by_role("combobox", name="shop", exact=True).select_option(label="b")
    for point in (0, 3, 5):
        page.get_by_role("slider", name="x").fill(str(point))
        row = pd.DataFrame({"x": [point / 5], "shop": "b", "years": 1.0})[model.feature_names_in_]
        assert predicted(page) == pytest.approx(model.predict(row)[0], rel=2e-3, abs=1e-3)
        ends = [float(page.get_attribute("#verdict span", f"data-{end}")) for end in ("low", "high")]
        expected = model.predict_interval(row)[0]
        assert ends == pytest.approx(expected, rel=5e-3, abs=1e-3)
        assert [end == 0 for end in ends] == list(expected == 0)


@pytest.mark.parametrize("kind", ["amounts", "capped", "claims", "tips", "ratings", "rare", "busy"])
def test_a_row_is_predicted_as_in_python_under_every_family(browser, fitted, tmp_path, kind):
    model, X, y = fitted(kind)
    plots.report(model, X, y).save(tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        check_rows(page, model)
        for control in page.locator("#spread, #level, #part button").filter(visible=True).all()[::-1]:
            if control.is_visible():
                control.click()
            assert "NaN" not in page.inner_html("#panels")


def test_a_range_stops_at_the_least_value(browser, fitted, tmp_path):
    model = copy(fitted("tips")[0])
    target = model.fitted_.target
    support = replace(target.likelihood.support, floor=None, least=0.0)
    target = replace(target, likelihood=replace(target.likelihood, support=support))
    model.fitted_ = replace(model.fitted_, target=target)
    plots.report(model).save(tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        check_rows(page, model)


def test_claims_show_multipliers_and_a_spike(browser, fitted, tmp_path):
    plots.report(*fitted("claims")).save(tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        assert f"{TIMES}1" in page.locator("#panels text").all_text_contents()
        assert page.locator("#chips button").filter(visible=True).count() == 1
        assert page.text_content("#density .spike").startswith("exactly 0: ")
        cells = page.locator("#parts td:nth-child(4)").all_inner_texts()[1:]
        *factors, total = (float(cell.strip(TIMES).replace(",", "")) for cell in cells)
        assert np.prod(factors) == pytest.approx(total, rel=0.02)


def test_a_family_of_ones_own_gets_a_mean_without_a_range(browser, fitted, tmp_path):
    model, X, y = fitted("own")
    plots.report(model, X, y).save(tmp_path / "report.html")
    with opened(browser, tmp_path / "report.html") as page:
        page.get_by_role("combobox", name="shop", exact=True).select_option(label="b")
        page.get_by_role("slider", name="x").fill("5")
        assert predicted(page) == pytest.approx(model.predict(X[:1].assign(x=1.0, shop="b"))[0], abs=0.01)
        assert "9 times in 10" not in page.inner_text("#verdict") and page.is_hidden("#spread")
