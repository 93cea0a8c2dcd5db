"""California Housing (Pace and Barry 1997), with scikit-learn's ratios or StatLib's totals."""

from dataclasses import replace
from importlib.resources import files

import pandas as pd

from mnam.config.settings import DataSettings
from mnam.datasets.paper.sources import numbers
from mnam.errors import InputError
from mnam.io.reading import read_table

STATLIB = (
    *("Longitude", "Latitude", "HouseAge", "TotalRooms", "TotalBedrooms"),
    *("Population", "Households", "MedInc", "MedianHouseValue"),
)


def california(settings: DataSettings) -> pd.DataFrame:
    """The 20,640 block groups of the 1990 US census. A file has these columns, or is StatLib's."""
    if not settings.path:
        with (files("mnam.datasets") / "california.parquet").open("rb") as file:
            return pd.read_parquet(file)
    if (raw := _statlib(settings)) is None:
        return read_table(settings)
    return raw[["MedInc", "HouseAge"]].assign(
        AveRooms=raw["TotalRooms"] / raw["Households"],
        AveBedrms=raw["TotalBedrooms"] / raw["Households"],
        Population=raw["Population"],
        AveOccup=raw["Population"] / raw["Households"],
        Latitude=raw["Latitude"],
        Longitude=raw["Longitude"],
        MedHouseVal=raw["MedianHouseValue"] / 100_000,
    )


def california_raw(settings: DataSettings) -> pd.DataFrame:
    """StatLib's nine columns, in dollars. The totals are whole numbers, so the ratios give them back."""
    if settings.path:
        if (raw := _statlib(settings)) is None:
            raise InputError(
                f"'{settings.path}' is not StatLib's cal_housing.data, which has nine columns of numbers "
                "and no header. Leave data.path out, or use data=file."
            )
        return raw
    frame = california(settings)
    households = (frame["Population"] / frame["AveOccup"]).round()
    return frame.assign(
        TotalRooms=(frame["AveRooms"] * households).round(),
        TotalBedrooms=(frame["AveBedrms"] * households).round(),
        Households=households,
        MedianHouseValue=(frame["MedHouseVal"] * 100_000).round(),
    )[list(STATLIB)]


def _statlib(settings: DataSettings) -> pd.DataFrame | None:
    frame = numbers(read_table(replace(settings, header=False)))
    is_statlib = frame.shape[1] == len(STATLIB) and frame.iloc[0].notna().all() and frame.iloc[0, 0] < 0
    return frame.set_axis(STATLIB, axis=1) if is_statlib else None
