"""The table that a data config names."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mnam.config.settings import DataSettings
from mnam.datasets import generated
from mnam.datasets.paper.acs import acs_income, acs_travel
from mnam.datasets.paper.bike import bike
from mnam.datasets.paper.california import california, california_raw
from mnam.datasets.paper.fico import fico
from mnam.datasets.paper.mimic import mimic
from mnam.errors import InputError, suggest
from mnam.io.reading import read_table

GENERATORS = (
    "synthetic",
    "side_effect",
    "linear",
    "nonlinear",
    "bimodal",
    "twins",
    "independent",
    "absolute",
    "seasonal",
)
LOADERS: dict[str, Callable[[DataSettings], pd.DataFrame]] = {
    "file": read_table,
    **{
        loader.__name__: loader
        for loader in (california, california_raw, fico, bike, mimic, acs_income, acs_travel)
    },
}


def load_frame(settings: DataSettings, usual_encoding: str | None = None) -> pd.DataFrame:
    """`rows` sets the size of a generated table, and takes a fixed random sample of any other."""
    if settings.name in GENERATORS and not settings.plugin:
        if settings.path:
            raise InputError(f"data={settings.name} is generated and takes no data.path. Use data=file.")
        return getattr(generated, settings.name)(settings.rows, np.random.default_rng(0))
    if settings.plugin:
        frame = settings.plugin(**({"path": settings.path} if settings.path else {}))
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{settings.plugin.path} returned a {type(frame).__name__}, not a DataFrame.")
    elif settings.name == "file":
        frame = read_table(settings, usual_encoding)
    elif settings.name in LOADERS:
        frame = LOADERS[settings.name](settings)
    else:
        raise InputError(
            f"There is no data set '{settings.name}'.{suggest(settings.name, [*LOADERS, *GENERATORS])}"
        )
    if settings.rows and settings.rows < len(frame):
        frame = frame.iloc[np.sort(np.random.default_rng(0).permutation(len(frame))[: settings.rows])]
    return frame
