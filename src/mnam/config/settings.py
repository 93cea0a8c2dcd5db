"""Every setting and its default. The command line and the estimator both start from these."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field

from mnam.config.plugins import Plugin
from mnam.errors import InputError

AUTO_BASE_MODES = 6
MAX_MODES = 32
MAX_MEMBERS = 200

Metric = Literal[
    "mae",
    "rmse",
    "mode_mae",
    "nll",
    "likelihood",
    "crps",
    "emd",
    "coverage90",
    "balance",
    "deviance",
    "concurvity",
]
METRICS = get_args(Metric)


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


Auto = Literal["auto"]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Strength = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]
Probability = Annotated[float, Field(gt=0, lt=1)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
OneOrMore = BeforeValidator(_as_list)
Names = Annotated[tuple[str, ...], OneOrMore]


@dataclass(frozen=True)
class DataSettings:
    """Which table to use, and the role of each of its columns."""

    name: str = "california"
    path: str | None = None
    target: str | None = None
    header: bool = True
    header_line: Count | None = None
    sheet: str | None = None
    separator: str | None = None
    quote: Literal["double", "single", "none"] | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    features: Names = ()
    drop: Names = ()
    categorical: Names = ()
    numeric: Names = ()
    missing: Names = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    exposure: str | None = None
    id: str | None = None
    rows: Count | None = None
    plugin: Plugin | None = None


@dataclass(frozen=True)
class ModelSettings:
    """One of the three additive models, or a baseline. `options` go to a baseline's constructor.

    `grid` is how many points of its grid a baseline tries. The first is its default.
    """

    name: Literal["mnam", "pnam", "nam", "linear", "ebm", "gbt"] = "mnam"
    pairs: bool = True
    grid: Annotated[int, Field(ge=1, le=4)] = 1
    options: dict[str, Any] = field(default_factory=dict)
    plugin: Plugin | None = None

    @property
    def is_baseline(self) -> bool:
        return self.plugin is not None or self.name not in ("mnam", "pnam", "nam")

    @property
    def is_mixture(self) -> bool:
        return self.plugin is None and self.name == "mnam"

    @property
    def is_mean_only(self) -> bool:
        """Whether features move only the mean, and the members predict by their average, not their pool."""
        return self.name == "nam" or self.is_baseline


@dataclass(frozen=True)
class FamilySettings:
    """The distribution of the target within a mode.

    With `exact`, piles, bounds and whole numbers are modelled as what they are. With `balance`, the
    predicted total of the training rows is the actual one.
    """

    name: Literal["auto", "gaussian", "lognormal", "poisson", "negative_binomial"] = "auto"
    exact: bool = True
    balance: bool = True
    plugin: Plugin | None = None

    @property
    def is_auto(self) -> bool:
        return self.plugin is None and self.name == "auto"


@dataclass(frozen=True)
class ShapeSettings:
    """The network that draws each numeric feature's curves, and the knots that it runs on."""

    name: Literal["fast", "relu", "exu"] = "fast"
    hidden: Annotated[tuple[Count, ...], OneOrMore, Field(min_length=1)] = (24,)
    knots: Annotated[int, Field(ge=2, le=4096)] | Auto = "auto"
    smoothness: Strength | Auto = "auto"
    exact: bool = False
    plugin: Plugin | None = None


@dataclass(frozen=True)
class GateSettings:
    """What turns the terms' latent outputs into the modes' probabilities."""

    name: Literal["additive", "mlp"] = "additive"
    hidden: Count = 16
    plugin: Plugin | None = None


@dataclass(frozen=True)
class RegularizerSettings:
    """Everything that is added to the loss of Algorithms 2 and 3, and the two kinds of dropout."""

    weight_decay: Strength = 0.0
    output_penalty: Strength = 0.0
    dropout: Share = 0.0
    feature_dropout: Share = 0.0
    concurvity: Strength | Auto = 0.0
    concurvity_budget: Positive = 0.02
    mean_error: Strength = 2.0
    sparsity: Strength = 0.0
    plugin: Plugin | None = None


@dataclass(frozen=True)
class TrainerSettings:
    """Where and on what schedule the ensemble trains. A `batch_size` under 1 is a share of the rows.

    `epochs` sets the length when `steps` does not, and `patience` counts epochs.
    """

    name: Literal["auto", "cpu", "gpu"] = "auto"
    batch_size: Count | Probability | Auto = "auto"
    epochs: Count | None = None
    schedule: Literal["one_cycle", "decay"] = "one_cycle"
    decay: Annotated[float, Field(gt=0, le=1)] = 0.995
    patience: Count | None = None
    variance_floor: Positive | Auto = "auto"


@dataclass(frozen=True)
class Season:
    """A Fourier term on one column. On a date column `period` is in hours, or a span such as "7d"."""

    column: str
    period: Positive | str
    order: Annotated[int, Field(ge=1, le=1000)] = 10


def _as_season(value: Any) -> Any:
    """The short form "column:period" or "column:period:order"."""
    if isinstance(value, str):
        value = value.rsplit(":", 2)
    return (
        dict(zip(("column", "period", "order"), value, strict=False))
        if isinstance(value, list | tuple)
        else value
    )


@dataclass(frozen=True)
class FitSettings:
    """All that decides which model a table gives."""

    model: ModelSettings = ModelSettings()
    family: FamilySettings = FamilySettings()
    k: Annotated[int, Field(ge=1, le=MAX_MODES)] | Auto = "auto"
    spare_modes: Annotated[int, Field(ge=0, le=MAX_MODES)] = 2
    algorithm: Literal["st", "ht"] = "st"
    gate_weight: Strength = 1.0
    gate: GateSettings = GateSettings()
    shape: ShapeSettings = ShapeSettings()
    regularizer: RegularizerSettings = RegularizerSettings()
    trainer: TrainerSettings = TrainerSettings()
    predictor: Literal["glassbox", "ensemble"] = "glassbox"
    members: Annotated[int, Field(ge=1, le=MAX_MEMBERS)] = 20
    learning_rate: Positive | Auto = "auto"
    steps: Count | Auto = "auto"
    periodic: Annotated[tuple[Annotated[Season, BeforeValidator(_as_season)], ...], OneOrMore] = ()
    keep_together: bool = True
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    @property
    def final_modes(self) -> int | None:
        """How many modes a member ends with, or None when that is left to the data."""
        if not self.model.is_mixture:
            return 1
        return None if self.k == "auto" else self.k

    @property
    def gate_in_use(self) -> GateSettings:
        """NAM and pNAM need a gate only for a mass at zero, and then its curves must average."""
        return self.gate if self.model.is_mixture else GateSettings()

    @property
    def starting_modes(self) -> int:
        if self.final_modes == 1:
            return 1
        return (self.final_modes or AUTO_BASE_MODES) + self.spare_modes


@dataclass(frozen=True)
class LoggerSettings:
    """Where results go besides the run's folder. `upload_rows` lets rows and their predictions go too."""

    name: Literal["csv", "wandb"] = "csv"
    project: str = "mnam"
    entity: str | None = None
    group: str | None = None
    tags: Names = ()
    upload_rows: bool = False


@dataclass(frozen=True)
class RunSettings(FitSettings):
    """A fit, with its table, its evaluation and its outputs."""

    data: DataSettings = DataSettings()
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    quantiles: Annotated[tuple[Probability, ...], OneOrMore] = ()
    above: Annotated[tuple[Finite, ...], OneOrMore] = ()
    by: str | None = None
    explain: bool = False
    report: bool = True
    report_rows: Annotated[int, Field(ge=0, le=100)] = 0
    logger: LoggerSettings = LoggerSettings()
    run: str | None = None
    out: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.data.group and self.data.time:
            raise InputError("Folds follow either data.group or data.time. Set only one of them.")
