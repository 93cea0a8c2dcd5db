"""The simple predictors that a report sets beside a model: of the same family, and on the same rows."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mnam.columns.dataset import Dataset, at_most
from mnam.config.plugins import Plugin
from mnam.config.settings import ModelSettings
from mnam.errors import InputError
from mnam.evaluation.baselines import fit_baseline
from mnam.evaluation.metrics import Scorer, deviance_power, over_folds
from mnam.evaluation.results import Results
from mnam.families.catalogue import by_name, named_family
from mnam.families.distribution import Distribution

LINEAR, AVERAGE = "Linear baseline", "Always the average"
RIVALS = {
    LINEAR: ModelSettings("linear"),
    AVERAGE: ModelSettings(plugin=Plugin("sklearn.dummy.DummyRegressor")),
}
FEWEST_ROWS, MOST_CELLS = 20_000, 10_000_000


def training_rows(data: Dataset) -> int:
    """The most rows that a rival is fitted on."""
    return max(FEWEST_ROWS, MOST_CELLS // (data.features.shape[1] + 100))


def rival_scores(results: Results) -> dict[str, dict[str, Any]]:
    """Each rival's metrics in the form of `metrics.json`. One that cannot be fitted is left out."""
    settings, data, found = results.settings, results.table.dataset, {}
    for name, model in RIVALS.items():
        if model.name == settings.model.name == "linear":
            continue
        own, folds = replace(settings, model=model), []
        with suppress(InputError):
            for (training, test), fold in zip(results.splits, results.folds, strict=True):
                chosen = fold.facts["chosen"].get("family", "gaussian")
                family = named_family(own) if own.family.plugin else by_name(chosen, own)
                rival = fit_baseline(data.take(at_most(training, training_rows(data))), own, family)
                rows = data.take(test)
                folds.append(
                    scored(rival.blocks(rows.features), rows, deviance_power(family, data.target)).summary()
                )
            found[name] = over_folds(folds)
    return found


def scored(blocks: Iterable[Distribution], data: Dataset, power: float | None) -> Scorer:
    # As a point predictor, since that spares the draws for EMD, which no report shows.
    scorer = Scorer(data.target, data.weights, True, power)
    for block in blocks:
        scorer.add(block)
    return scorer
