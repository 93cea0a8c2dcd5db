"""The table that a data config names."""

from collections.abc import Callable
from importlib.resources import files

import numpy as np
import pandas as pd

from mnam.data import generated
from mnam.data.reading import read_table
from mnam.errors import InputError, suggest
from mnam.settings import DataSettings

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


def california(settings: DataSettings) -> pd.DataFrame:
    """The 20,640 block groups of the 1990 US census (Pace and Barry 1997), with scikit-learn's features."""
    if settings.path:
        return read_table(settings)
    with (files("mnam.data") / "california.parquet").open("rb") as file:
        return pd.read_parquet(file)


LOADERS: dict[str, Callable[[DataSettings], pd.DataFrame]] = {"california": california, "file": read_table}


def load_frame(settings: DataSettings) -> pd.DataFrame:
    """`rows` sets the size of a generated table, and takes a fixed random sample of any other."""
    if settings.name in GENERATORS and not settings.plugin:
        if settings.path:
            raise InputError(f"data={settings.name} is generated and takes no data.path. Use data=file.")
        return getattr(generated, settings.name)(settings.rows, np.random.default_rng(0))
    if settings.plugin:
        frame = settings.plugin(**({"path": settings.path} if settings.path else {}))
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"{settings.plugin.path} returned a {type(frame).__name__}, not a DataFrame.")
    elif settings.name in LOADERS:
        frame = LOADERS[settings.name](settings)
    else:
        raise InputError(
            f"There is no data set '{settings.name}'.{suggest(settings.name, [*LOADERS, *GENERATORS])}"
        )
    if settings.rows and settings.rows < len(frame):
        frame = frame.iloc[np.sort(np.random.default_rng(0).permutation(len(frame))[: settings.rows])]
    return frame
