"""New York's Citi Bike trips (OpenML 43573), with the duration in minutes as the target."""

import pandas as pd

from mnam.config.settings import DataSettings
from mnam.datasets.paper.sources import cache, downloading, numbers, read_columns, select

OPENML_ID = 43573
COLUMNS = ("pickup_longitude", "pickup_latitude", "dropoff_longitude", "dropoff_latitude", "trip_duration")
LONGEST_SECONDS = 4_000
SHARE = 0.25


def bike(settings: DataSettings) -> pd.DataFrame:
    """A fixed random quarter of the trips that took at most 4,000 seconds."""
    trips = numbers(read_columns(settings.path, COLUMNS) if settings.path else _download())
    trips = trips[trips["trip_duration"] <= LONGEST_SECONDS].sample(frac=SHARE, random_state=0)
    trips = trips.sort_index(ignore_index=True)
    return trips.assign(trip_minutes=trips["trip_duration"] / 60).drop(columns="trip_duration")


def _download() -> pd.DataFrame:
    from sklearn.datasets import fetch_openml

    source = f"OpenML's data set {OPENML_ID}"
    with downloading(source):
        frame = fetch_openml(data_id=OPENML_ID, data_home=str(cache()), as_frame=True).frame
    return select(frame, COLUMNS, source)
