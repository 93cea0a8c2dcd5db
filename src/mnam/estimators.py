"""The scikit-learn estimator."""

import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from mnam.columns.dataset import Dataset
from mnam.columns.prepare import group_codes, prepare_features, rows_with_exposure, time_order, with_ids
from mnam.config.plain import from_plain, to_plain
from mnam.config.plugins import Plugin
from mnam.config.settings import DataSettings, FitSettings
from mnam.errors import InputError
from mnam.explain import curves, modes
from mnam.families.distribution import Distribution
from mnam.families.family import Family
from mnam.fitted.file import load_model, save_model
from mnam.fitted.model import Fitted

_DEFAULT = FitSettings()
_SETTING_OF = {
    "model": "model.name",
    "gate": "gate.name",
    "concurvity": "regularizer.concurvity",
    "random_state": "seed",
    **{name: name for name in ("k", "algorithm", "members", "predictor", "spare_modes", "gate_weight")},
    **{name: name for name in ("learning_rate", "steps", "periodic")},
}
_MOST_WARNINGS = 10
_DATA_PARAMETERS = ("categorical", "missing", "time", "exposure")
_DATA_OPTIONS = (*_DATA_PARAMETERS, "features", "drop", "numeric", "decimal", "date_order")


class MNAMRegressor(RegressorMixin, BaseEstimator):
    """A readable mixture of neural additive models that predicts a whole distribution.

    X is a pandas, Polars or Arrow table of numbers, text, booleans, dates and gaps, or an array.
    The parameters are the command line's settings of the same names (docs/configuration.md), with
    `random_state` for `seed`.
    `categorical`, `missing`, `time` and `exposure` are its `data.` options. `options` reaches any other
    setting by its dotted key, as in `{"regularizer.dropout": 0.1}`.
    """

    def __init__(
        self,
        model: str = _DEFAULT.model.name,
        k: int | str = _DEFAULT.k,
        algorithm: str = _DEFAULT.algorithm,
        gate: str = _DEFAULT.gate.name,
        members: int = _DEFAULT.members,
        concurvity: float | str = _DEFAULT.regularizer.concurvity,
        predictor: str = _DEFAULT.predictor,
        random_state: int | np.random.RandomState | None = _DEFAULT.seed,
        *,
        family: Any = _DEFAULT.family.name,
        spare_modes: int = _DEFAULT.spare_modes,
        gate_weight: float = _DEFAULT.gate_weight,
        learning_rate: float | str = _DEFAULT.learning_rate,
        steps: int | str = _DEFAULT.steps,
        periodic: Any = _DEFAULT.periodic,
        categorical: Any = (),
        missing: Any = (),
        time: str | None = None,
        exposure: str | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.k = k
        self.algorithm = algorithm
        self.gate = gate
        self.members = members
        self.concurvity = concurvity
        self.predictor = predictor
        self.random_state = random_state
        self.spare_modes = spare_modes
        self.gate_weight = gate_weight
        self.learning_rate = learning_rate
        self.steps = steps
        self.periodic = periodic
        self.categorical = categorical
        self.missing = missing
        self.time = time
        self.exposure = exposure
        self.family = family
        self.options = options

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> "MNAMRegressor":
        """Rows of one of the `groups` are never split between a member's training and validation rows."""
        from mnam.fitting.fit import fit

        settings, data_settings = self._settings()
        if groups is not None and data_settings.time is not None:
            raise InputError("Validation rows follow either groups or time. Give only one of them.")
        _refuse_other_order(X, y=y, sample_weight=sample_weight, groups=groups)
        frame = _as_frame(X)
        validate_data(self, frame if _is_frame(X) else frame.to_numpy(), y, skip_check_array=True)
        target = column_or_1d(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), warn=True)
        weights = _weights(sample_weight, len(frame))
        check_consistent_length(frame, target, weights, groups)
        weighty = np.flatnonzero(np.ones(len(frame)) if weights is None else weights)
        features, rows, dropped = prepare_features(frame, data_settings, weighty)
        # The user needs no warning of the columns that they left out themselves.
        found = [note for note in features.notes if not note.endswith(("in data.drop.", "in data.features."))]
        more = [f"notes_ has all {len(found):,} notes on columns."] if len(found) > _MOST_WARNINGS else []
        for note in (*dropped, *found[:_MOST_WARNINGS], *more):
            warnings.warn(note, stacklevel=2)
        times, time_name = time_order(features.frame, data_settings.time)
        data = Dataset(
            features.frame,
            target[rows],
            str(getattr(y, "name", None) or "y"),
            weights=None if weights is None else weights[rows],
            groups=None if groups is None else group_codes(pd.factorize(np.ravel(groups)[rows])[0]),
            times=times,
            time_name=time_name,
            exposure_name=next((name for name, how in features.taken.items() if how == "exposure"), None),
        )
        model = fit(with_ids(data, features.repeated_id), settings).model
        for note in model.notes:
            warnings.warn(note, stacklevel=2)
        model = model.reading_as(features.schema, tuple(map(str, frame.columns)), data_settings)
        return self._adopt(replace(model, notes=(*dropped, *features.notes, *model.notes)))

    def predict(self, X: Any) -> np.ndarray:
        """The mean of each row's distribution."""
        features = self._features(X)
        return self.fitted_.mean(features)

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The R² of the predicted means."""
        _refuse_other_order(X, y=y, sample_weight=sample_weight)
        return super().score(X, y, sample_weight)

    def predict_distribution(self, X: Any) -> Distribution:
        features = self._features(X)
        return self.fitted_.distribution(features)

    def predict_quantiles(self, X: Any, q: ArrayLike) -> np.ndarray:
        """(rows,) for one level, or (rows, levels). Memory stays bounded however many rows there are."""
        features = self._features(X)
        return np.concatenate([block.quantile(q) for block in self.fitted_.blocks(features)])

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """The central interval that holds the target with this probability: (rows, 2)."""
        if not 0 < coverage < 1:
            raise InputError(f"coverage must lie between 0 and 1, as in 0.9, and {coverage} does not.")
        return self.predict_quantiles(X, [(1 - coverage) / 2, (1 + coverage) / 2])

    def flags(self, X: Any) -> np.ndarray:
        """What is new in each row, as text: unseen levels, new gaps, values out of range."""
        features = self._features(X)
        return self.fitted_.encoder.flags(features)

    def explain(self, X: Any) -> pd.DataFrame:
        """A long table of row, mode, term, mean, variance and logit. The terms add up to their mode."""
        features = self._features(X)
        return curves.explain(self.fitted_, features)

    def curves(self) -> pd.DataFrame:
        """The whole model as the table that `curves.csv` holds."""
        return curves.curves(self._model())

    def importances(self) -> pd.DataFrame:
        return curves.importances(self._model())

    def modes(self) -> pd.DataFrame:
        """Each mode's share, what selects it, its group, and how many members found it."""
        return modes.modes(self._model())

    def save(self, path: str | Path) -> None:
        save_model(self._model(), path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _model(self) -> Fitted:
        check_is_fitted(self, "fitted_")
        return self.fitted_

    def _adopt(self, model: Fitted) -> "MNAMRegressor":
        self.fitted_, self.n_modes_, self.notes_ = model, model.n_modes, model.notes
        self.family_, self.link_ = model.target.family.name, model.target.family.link
        return self

    def _settings(self) -> tuple[FitSettings, DataSettings]:
        dotted = {key: getattr(self, name) for name, key in _SETTING_OF.items()}
        if not isinstance(self.random_state, int | np.integer):
            rng = (
                np.random.RandomState()
                if self.random_state is None
                else check_random_state(self.random_state)
            )
            dotted["seed"] = rng.randint(2**31)
        dotted |= {f"data.{name}": getattr(self, name) for name in _DATA_PARAMETERS}
        dotted |= {f"family.{key}": value for key, value in _family_node(self.family).items()}
        nested: dict[str, Any] = {}
        for key, value in (dotted | (self.options or {})).items():
            node, _, leaf = key.rpartition(".")
            plain = value.tolist() if isinstance(value, np.generic | np.ndarray | pd.Index) else value
            if not node and hasattr(getattr(_DEFAULT, leaf, None), "name") and isinstance(plain, str):
                node, leaf = leaf, "name"
            parent = nested.setdefault(node, {}) if node else nested
            if not isinstance(parent, dict) or (node == "data" and leaf not in _DATA_OPTIONS):
                raise InputError(f"The estimator has no setting '{key}'.")
            parent[leaf] = plain
        data, settings = from_plain(DataSettings, nested.pop("data")), from_plain(FitSettings, nested)
        if settings.model.is_baseline:
            raise InputError(f"model={self.model} is a baseline for `mnam evaluate`. Use mnam, pnam or nam.")
        return settings, data

    def _features(self, X: Any) -> pd.DataFrame:
        """A DataFrame's columns match by name if the model was fitted with names, and else by position."""
        model, frame = self._model(), _as_frame(X)
        assert model.schema is not None
        is_named = any(isinstance(name, str) for name in frame.columns)
        if not (is_named and hasattr(self, "feature_names_in_")):
            if frame.shape[1] != len(model.inputs):
                raise InputError(
                    f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{len(model.inputs)} features as input."
                )
            if not _is_frame(X) or set(map(str, frame.columns)) != set(model.inputs):
                frame = frame.set_axis(model.inputs, axis=1)
        features, notes = model.schema.read(frame, model.reading)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        if (exposure := model.encoder.exposure) and not (
            has := rows_with_exposure(features, exposure.column)
        ).all():
            raise InputError(
                f"The exposure '{exposure.column}' is missing in row {has.argmin() + 1:,}. "
                "Give every row one."
            )
        return features


def load(path: str | Path, family: Any = None) -> MNAMRegressor:
    """Open a model file, or the folder of `mnam fit`. A `family` of your own must be named again."""
    own = _family_node(family).get("_target_")
    model = load_model(path, Plugin(own) if own else None)
    dotted, defaults = (_dotted(to_plain(settings)) for settings in (model.settings, _DEFAULT))
    parameters = {name: dotted.pop(key) for name, key in _SETTING_OF.items()}
    name = dotted.pop("family.name")
    parameters["family"] = dotted.pop("family._target_", name)
    options = {key: value for key, value in dotted.items() if value != defaults.get(key)}
    parameters["periodic"] = tuple(parameters["periodic"])
    parameters |= {name: getattr(model.reading, name) for name in _DATA_PARAMETERS}
    # The inputs of a model from the command line are only the columns that it kept.
    for name in ("numeric", "decimal", "date_order", *(() if model.table_columns else ("features", "drop"))):
        if value := getattr(model.reading, name):
            options[f"data.{name}"] = value
    estimator = MNAMRegressor(**parameters, options=options or None)
    estimator.n_features_in_ = len(model.inputs)
    if model.inputs != tuple(map(str, range(len(model.inputs)))):
        estimator.feature_names_in_ = np.array(model.inputs, dtype=object)
    return estimator._adopt(model)


def _family_node(family: Any) -> dict[str, Any]:
    """From a name, from a class or the dotted path of one, or from the node itself."""
    if isinstance(family, type):
        return {"_target_": f"{family.__module__}:{family.__qualname__}"}
    if isinstance(family, Family):
        raise InputError(f"Give the class {type(family).__name__} as family=, and not an instance of it.")
    if isinstance(family, dict):
        return family
    return {"_target_" if isinstance(family, str) and {".", ":"} & set(family) else "name": family}


def _dotted(plain: dict[str, Any]) -> dict[str, Any]:
    nodes = {key: node if isinstance(node, dict) else {"": node} for key, node in plain.items()}
    return {f"{key}.{leaf}".rstrip("."): value for key, node in nodes.items() for leaf, value in node.items()}


def _is_frame(X: Any) -> bool:
    """Whether X has named columns: it is from pandas, Polars or Arrow, or can pass its data to Arrow."""
    is_table = hasattr(X, "columns") and (hasattr(X, "to_pandas") or hasattr(X, "__arrow_c_stream__"))
    return isinstance(X, pd.DataFrame) or is_table


def _refuse_other_order(X: Any, **others: Any) -> None:
    """Rows pair up by position, which is surely a slip if the same row labels come in another order."""
    for name, other in others.items():
        if isinstance(X, pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame):
            own, theirs = X.index.to_flat_index(), other.index.to_flat_index()
            if len(own) == len(theirs) and not own.equals(theirs) and Counter(own) == Counter(theirs):
                raise InputError(
                    f"X and {name} have the same index labels in another order. Pass {name}.loc[X.index] "
                    f"to pair rows by label, or {name}.to_numpy() to pair them by position."
                )


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if _is_frame(X):
        return (X if hasattr(X, "to_pandas") else pa.table(X)).to_pandas()
    return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False), copy=False)


def _weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    given = np.full(rows, sample_weight) if np.isscalar(sample_weight) else sample_weight
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1 or (weights < 0).any():
        raise InputError("sample_weight must hold one number per row, of 0 or more.")
    return weights
