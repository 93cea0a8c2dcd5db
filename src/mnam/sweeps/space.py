"""What a search tunes: the sweeper's options, and Hydra's sweep syntax as Optuna distributions."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

from hydra.core.override_parser.types import Override, Transformer, ValueType
from pydantic import Field

from mnam.config.plain import from_plain
from mnam.config.settings import Count, OneOrMore, RunSettings
from mnam.errors import InputError
from mnam.sweeps.combinations import Cell, expand, parse, written_out
from mnam.sweeps.launching import Launcher

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

Objective = Literal["fit", "crps", "mae", "rmse", "concurvity"]
NOT_TUNED = ("model", "model.name", "seed", "folds", "members", "predictor", "by", "experiment")
"""These, and all of `data`, change what a trial's score means, or are set by the trial itself."""
FOR_MIXTURES = ("k", "spare_modes", "algorithm", "gate", "gate_weight")


@dataclass(frozen=True)
class SearchOptions:
    """The keys of `hydra.sweeper`. Their defaults are in conf/hydra/sweeper/optuna.yaml."""

    sampler: dict[str, Any] = field(default_factory=dict)
    params: dict[str, Any] | None = None
    n_trials: Count = 1
    n_jobs: Count | None = None
    objectives: Annotated[tuple[Objective, ...], OneOrMore, Field(min_length=1)] = ("fit",)
    direction: Annotated[tuple[Literal["minimize"], ...], OneOrMore] = ()
    """Never read. It is a key of Hydra's Optuna plugin, and is here so that `maximize` is refused."""
    trial_members: Count = 1
    storage: str | None = None
    study_name: str | None = None


@dataclass(frozen=True)
class Search:
    """One study: a cell, and the overrides that are searched in it."""

    cell: Cell
    tuned: dict[str, Override]
    options: SearchOptions

    @property
    def objectives(self) -> list[str]:
        fit = "mae" if self.cell.settings.model.name == "nam" else "crps"
        return list(dict.fromkeys(fit if name == "fit" else name for name in self.options.objectives))

    @property
    def identity(self) -> dict[str, Any]:
        """All that must stay the same for a study to continue."""
        return {
            "params": {key: repr(distribution) for key, distribution in self.distributions().items()},
            "objectives": self.objectives,
            "trial_members": self.options.trial_members,
            "sampler": self.options.sampler,
        }

    def distributions(self) -> dict[str, "BaseDistribution"]:
        return {key: _distribution(override) for key, override in self.tuned.items()}

    def overrides(self, params: dict[str, Any]) -> tuple[str, ...]:
        chosen = (f"{self.tuned[key].get_key_element()}={value}" for key, value in params.items())
        return (*self.cell.overrides, *chosen)


def plan_searches(given: dict[str, Any], arguments: list[str], launcher: Launcher) -> list[Search]:
    """On the command line a value fixes its key, a plain list makes studies, and a function is searched."""
    if launcher.verb == "predict":
        raise InputError("A search tunes a model, so it needs `mnam evaluate` or `mnam fit`.")
    try:
        options = from_plain(SearchOptions, given)
    except InputError as error:
        raise InputError(f"In hydra.sweeper: {error}") from None
    typed = parse(arguments, launcher)
    overrides = parse(written_out(options.params), launcher) | typed
    tuned = {
        key: override
        for key, override in overrides.items()
        if override.is_sweep_override() and not (key in NOT_TUNED or key.partition(".")[0] == "data")
        if not (key in typed and override.value_type == ValueType.SIMPLE_CHOICE_SWEEP)
    }
    if not tuned and not options.params:
        raise InputError("There is nothing to search. Add search=fast, or a range such as 'k=range(2,8)'.")
    searches = [
        Search(cell, {key: o for key, o in tuned.items() if _applies(key, cell.settings)}, options)
        for cell in expand({key: o for key, o in overrides.items() if key not in tuned}, launcher)
    ]
    for search in searches:
        _check(search, launcher)
    return searches


def _applies(key: str, settings: RunSettings) -> bool:
    node = key.partition(".")[0]
    if settings.model.is_baseline or node == "model":
        return settings.model.is_baseline and node == "model"
    if node in FOR_MIXTURES:
        return settings.model.name == "mnam" and (key == "k" or settings.k != 1)
    if key == "regularizer.mean_error":
        return settings.model.name != "nam"
    return key != "shape.smoothness" or (settings.shape.name == "fast" and not settings.shape.plugin)


def _check(search: Search, launcher: Launcher) -> None:
    """Refuse a key that no trial could take. A value that is bad on its own only fails its trial."""
    if "concurvity" in search.objectives and search.cell.settings.model.is_baseline:
        raise InputError("A baseline has no concurvity to search. Use model=mnam, pnam or nam.")
    for key, override in search.tuned.items():
        sweep: Any = override.value()
        ends = [sweep.start, sweep.end] if override.is_interval_sweep() else _choices(override)
        errors = []
        for value in ends:
            try:
                launcher.settings(search.overrides({key: value}))
            except InputError as error:
                errors.append(error)
            else:
                if not override.is_choice_sweep():
                    break
        if len(errors) == len(ends):
            raise errors[0] if errors else InputError(f"{override.input_line} has no values.")
    search.distributions()


def _distribution(override: Override) -> "BaseDistribution":
    """As in Hydra's own Optuna plugin, where `range` includes its end."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    sweep: Any = override.value()
    if override.is_choice_sweep() or getattr(sweep, "shuffle", False):
        return CategoricalDistribution(_choices(override))
    is_range = override.is_range_sweep()
    numbers = (sweep.start, sweep.stop, sweep.step) if is_range else (sweep.start, sweep.end)
    kind = IntDistribution if all(isinstance(number, int) for number in numbers) else FloatDistribution
    try:
        return kind(*numbers[:2], **({"step": sweep.step} if is_range else {"log": "log" in sweep.tags}))
    except ValueError as error:
        raise InputError(f"{override.input_line} cannot be searched: {error}") from None


def _choices(override: Override) -> list[Any]:
    """Optuna stores only scalars, so all else keeps the text that it has in an override."""
    values = list(override.sweep_iterator(Transformer.identity))
    texts = {
        value if isinstance(value, int | float) else Override._get_value_element_as_str(value): None
        for value in values
    }
    return sorted(texts, key=str) if getattr(override.value(), "shuffle", False) else list(texts)
