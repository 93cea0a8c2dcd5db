"""A search's Optuna study. Only the driver touches it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import URL

from mnam.config.passwords import one_line
from mnam.config.plugins import Plugin
from mnam.errors import InputError
from mnam.runs.folder import Run
from mnam.runs.outputs import STUDY
from mnam.sweeps.launching import Outcome
from mnam.sweeps.space import Search

MOST_STARTS = 3
"""A trial that was under way at this many of its driver's deaths is taken for their cause."""


class Study:
    """Trials enter it with their parameters, so that a kill at any moment leaves one that can resume."""

    def __init__(self, search: Search, storage: optuna.storages.RDBStorage, name: str) -> None:
        self.search, self.storage, self.space = search, storage, search.distributions()
        directions = [optuna.study.StudyDirection.MINIMIZE] * len(search.objectives)
        self.study = optuna.create_study(
            storage=storage, study_name=name, directions=directions, load_if_exists=True
        )
        self.id = storage.get_study_id_from_name(name)

    def trials(self, *states: TrialState) -> list[FrozenTrial]:
        return self.study.get_trials(deepcopy=False, states=states or None)

    def interrupted(self) -> list[FrozenTrial]:
        """The trials that an earlier driver left running. They run again under their own numbers."""
        for trial in self.trials(TrialState.RUNNING):
            if (starts := trial.user_attrs.get("starts", 1)) < MOST_STARTS:
                self.storage.set_trial_user_attr(self._id(trial), "starts", starts + 1)
            else:
                self.tell(trial, Outcome(error=f"The driver was killed {starts} times during this trial."))
        return self.trials(TrialState.RUNNING)

    def release(self) -> None:
        """The driver is stopping in good order, so the trials under way are not to blame."""
        for trial in self.trials(TrialState.RUNNING):
            self.storage.set_trial_user_attr(self._id(trial), "starts", 0)

    def ask(self) -> FrozenTrial:
        """The next trial. Trial 0 has no parameters: it is the settings as given."""
        trials = self.trials()
        params = self._sample(trials) if trials else {}
        space = {key: self.space[key] for key in params}
        self.study.add_trial(
            optuna.create_trial(state=TrialState.RUNNING, params=params, distributions=space)
        )
        return self.trials()[-1]

    def tell(self, trial: FrozenTrial, outcome: Outcome) -> None:
        identity = self._id(trial)
        if outcome.error:
            self.storage.set_trial_user_attr(identity, "error", outcome.error)
            self.storage.set_trial_state_values(identity, TrialState.FAIL)
            return
        self.storage.set_trial_user_attr(identity, "seconds", outcome.value["seconds"])
        if trial.number == 0:
            self._record_defaults(identity, outcome.value["used"])
        values = [outcome.value["scores"][name] for name in self.search.objectives]
        self.storage.set_trial_state_values(identity, TrialState.COMPLETE, values)

    def winner(self) -> FrozenTrial:
        """The least last objective, of the trials whose other objectives are within budget of trial 0's."""
        if not (trials := self.trials(TrialState.COMPLETE)):
            raise InputError(f"Every trial failed. The first: {self.trials()[0].user_attrs.get('error')}")
        if len(self.search.objectives) > 1:
            reference = trials[0] if trials[0].number == 0 else min(trials, key=lambda trial: trial.values)
            budget = self.search.cell.settings.regularizer.concurvity_budget
            limits = (1 + budget) * np.array(reference.values[:-1])
            trials = [trial for trial in trials if (trial.values[:-1] <= limits).all()]
        return min(trials, key=lambda trial: trial.values[-1])

    def table(self) -> pd.DataFrame:
        """The content of `trials.csv`, under Optuna's column names. `value` is the first objective."""
        objectives, lines = self.search.objectives, []
        for trial in self.trials():
            values = trial.values or [np.nan] * len(objectives)
            lines.append(
                {"number": trial.number, "value": values[0], "state": trial.state.name}
                | {f"values_{name}": value for name, value in zip(objectives, values, strict=True)}
                | {f"params_{key}": params_of(trial).get(key) for key in self.space}
                | {"datetime_start": trial.datetime_start, "datetime_complete": trial.datetime_complete}
                | {name: trial.user_attrs.get(name) for name in ("seconds", "error")}
            )
        return pd.DataFrame(lines)

    def _sample(self, trials: list[FrozenTrial]) -> dict[str, Any]:
        """From a copy in memory, with a seed for each trial, so that a resumed search goes the same way.

        The copy leaves out a trial 0 that lies outside the space. Optuna's samplers model only the
        parameters that all trials share, and would draw the rest at random.
        """
        scratch = optuna.create_study(
            directions=self.study.directions, sampler=sampler(self.search, len(trials))
        )
        scratch.add_trials(trial for trial in trials if trial.distributions == self.space)
        return scratch.ask(self.space).params

    def _record_defaults(self, identity: int, used: dict[str, Any]) -> None:
        defaults = {key: _scalar(used.get(key, used.get(f"{key}.name"))) for key in self.space}
        self.storage.set_trial_user_attr(identity, "defaults", defaults)
        for key, value in defaults.items():
            if _contains(distribution := self.space[key], value):
                self.storage.set_trial_param(
                    identity, key, distribution.to_internal_repr(value), distribution
                )

    def _id(self, trial: FrozenTrial) -> int:
        return self.storage.get_trial_id_from_study_id_trial_number(self.id, trial.number)


def params_of(trial: FrozenTrial) -> dict[str, Any]:
    return trial.user_attrs.get("defaults", trial.params)


def sampler(search: Search, number: int) -> optuna.samplers.BaseSampler:
    options = dict(search.options.sampler)
    path, seed = options.pop("_target_"), options.pop("seed", None)
    try:
        seeds = np.random.SeedSequence([search.cell.settings.seed if seed is None else seed, number])
        return Plugin(path, options)(seed=int(seeds.generate_state(1)[0]))
    except (TypeError, ValueError) as error:
        raise InputError(f"hydra.sweeper.sampler is not valid: {error}") from None


def connect(url: str) -> optuna.storages.RDBStorage:
    try:
        return optuna.storages.RDBStorage(url)
    except Exception as error:
        raise InputError(f"Cannot open the study's storage. {one_line(error.__cause__ or error)}") from None


@contextmanager
def opened(search: Search, folder: Run, is_lone: bool) -> Iterator[Study]:
    """The study of the search in `folder`. In a shared database it is never mistaken for another folder's."""
    options, identity, name = search.options, folder.record()["id"], folder.path.resolve().name
    url = options.storage or URL.create("sqlite", database=str(folder.path / "study.db")).render_as_string()
    if not options.storage:
        folder.reserve(*STUDY)
    if options.study_name:
        name = options.study_name if is_lone else f"{options.study_name}/{name}"
    else:
        name = f"{name}-{identity[:8]}"
    storage = connect(url)
    try:
        owner = {"folder": str(folder.path.resolve()), "id": identity}
        if name in optuna.get_all_study_names(storage):
            found = optuna.load_study(study_name=name, storage=storage)
            previous = found.user_attrs.get("mnam", {})
            if previous.get("id") != identity and previous.get("folder") == owner["folder"]:
                # The folder was overwritten or removed, and its study goes with it.
                optuna.delete_study(study_name=name, storage=storage)
            elif previous.get("id") != identity and found.trials:
                raise InputError(f"The study '{name}' is another search's. Set hydra.sweeper.study_name.")
        study = Study(search, storage, name)
        study.study.set_user_attr("mnam", owner)
        study.study.set_metric_names(search.objectives)
        yield study
    finally:
        storage.remove_session()
        storage.engine.dispose()


@contextmanager
def quiet_optuna() -> Iterator[None]:
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            yield
    finally:
        optuna.logging.set_verbosity(level)


def _scalar(value: Any) -> Any:
    if isinstance(value, list):
        return value[0] if len(value) == 1 else str(value).replace(" ", "")
    return value


def _contains(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    if not isinstance(value, int | float) or not distribution.low <= value <= distribution.high:
        return False
    return not distribution.step or (value - distribution.low) % distribution.step == 0
