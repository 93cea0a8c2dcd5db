"""The paper's loaders, on made-up files in the upstream layouts. No test reaches the network."""

import sys
from types import SimpleNamespace
from urllib.error import URLError

import numpy as np
import pandas as pd
import pytest

from mnam.columns.prepare import prepare
from mnam.config.settings import DataSettings
from mnam.datasets.named import load_frame
from mnam.datasets.paper import acs, fico
from mnam.errors import InputError


def load(name, path=None):
    return load_frame(DataSettings(name, path and str(path)))


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "cache" / "mnam").mkdir(parents=True)
    return folder


@pytest.fixture
def heloc():
    frame = pd.DataFrame({name: np.arange(12) + i for i, name in enumerate(fico.COLUMNS)})
    frame = frame.assign(RiskPerformance="Good", MaxDelqEver=8, MaxDelq2PublicRecLast12M=[5, 6, 7] * 4)
    frame.loc[0, list(fico.COLUMNS)] = -9
    frame.loc[1:2, "MSinceMostRecentDelq"] = [-7, -8]
    return frame


@pytest.fixture
def trips():
    places = {
        f"{end}_{axis}": np.arange(42.0)
        for end in ("pickup", "dropoff")
        for axis in ("longitude", "latitude")
    }
    return pd.DataFrame({"gender_id": 1, **places, "trip_duration": [4_001] * 2 + [600] * 39 + [4_000]})


@pytest.fixture
def people():
    """Each of the first five fails one filter."""
    frame = pd.DataFrame(1.0, range(7), sorted({*acs.INCOME, *acs.TRAVEL, "PWGTP", "ESR"}))
    frame = frame.assign(
        AGEP=40.0, PINCP=52_000, JWMNP=25.0, OCCP=2310, JWTR=4, ESP=np.nan, POBP=[6] * 6 + [303]
    )
    frame.loc[0, "AGEP"], frame.loc[1, "PWGTP"], frame.loc[4, "JWMNP"] = 16, 0, np.nan
    frame.loc[2, ["PINCP", "ESR"]] = 100, 2
    frame.loc[3, ["WKHP", "ESR"]] = np.nan, 6
    return frame


def test_california_and_its_raw_columns_convert_both_ways(tmp_path):
    raw = load("california_raw")
    assert raw.shape == (20_640, 9)
    assert (raw["TotalRooms"] / raw["Households"]).to_numpy() == pytest.approx(load("california")["AveRooms"])
    raw.head(50).to_csv(path := tmp_path / "cal_housing.data", index=False, header=False)
    pd.testing.assert_frame_equal(load("california_raw", path), raw.head(50))
    pd.testing.assert_frame_equal(load("california", path), load("california").head(50))


def test_california_with_a_header_is_read_as_it_is_and_is_not_statlib(tmp_path):
    path = saved(load("california").head(20), tmp_path / "ratios.csv")
    assert list(load("california", path)) == list(load("california"))
    with pytest.raises(InputError, match="not StatLib's"):
        load("california_raw", path)


@pytest.mark.parametrize("mark", ["2", "/"])
def test_fico_codes_are_not_quantities(heloc, tmp_path, mark):
    frame = load("fico", saved(heloc.rename(columns=lambda n: n.replace("2", mark, 1)), tmp_path / "h.csv"))
    assert list(frame)[:23] == list(fico.COLUMNS) and len(frame) == 11 and "RiskPerformance" not in frame
    assert frame["MSinceMostRecentDelq"].isna().sum() == 2
    assert frame["MSinceMostRecentDelq (code)"][:3].tolist() == [
        "condition not met",
        "no usable trades",
        "none",
    ]
    assert set(frame["MaxDelq2PublicRecLast12M"]) == {"unknown", "never late"}
    assert len(prepare(frame, DataSettings(target="ExternalRiskEstimate")).dataset) == 11


@pytest.mark.parametrize(("name", "site"), [("fico", "fico.com"), ("mimic", "physionet.org")])
def test_restricted_data_says_how_to_get_it_and_where_to_put_it(cache, name, site):
    with pytest.raises(InputError) as error:
        load(name)
    assert site in str(error.value) and str(cache) in str(error.value)


def test_restricted_data_is_found_in_the_cache(heloc, cache):
    saved(heloc, cache / "heloc_dataset_v1.csv")
    assert len(load("fico")) == 11


def test_bike_is_a_quarter_of_the_short_trips_in_minutes(trips, tmp_path):
    frame = load("bike", saved(trips, tmp_path / "trips.csv.gz"))
    assert frame.shape == (10, 5) and frame["trip_minutes"].between(10, 4_000 / 60).all()
    trips.to_parquet(tmp_path / "trips.parquet")
    pd.testing.assert_frame_equal(load("bike", tmp_path / "trips.parquet"), frame)


def test_bike_downloads_into_the_cache(trips, cache, monkeypatch):
    def fetch(data_id, data_home, as_frame):
        assert (data_id, data_home) == (43573, str(cache))
        return SimpleNamespace(frame=trips)

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    assert len(load("bike")) == 10


def test_a_failed_download_is_one_line(monkeypatch):
    def fetch(**_):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    with pytest.raises(InputError, match=r"Cannot download .*no route.*data\.path"):
        load("bike")


def test_acs_income_filters_and_labels(people, tmp_path):
    frame = load("acs_income", saved(people, tmp_path / "people.csv"))
    assert list(frame) == [*acs.INCOME, "PINCP"] and frame["PINCP"].tolist() == [52.0] * 3
    assert frame["POBP"].tolist() == ["California", "California", "Americas 303"]
    assert frame.loc[0, ["OCCP", "MAR", "RELP"]].tolist() == ["education 2310", "married", "spouse"]


def test_acs_travel_reads_both_generations_of_codes(people, tmp_path):
    frame = load("acs_travel", saved(people, tmp_path / "2018.csv"))
    assert list(frame) == [*acs.TRAVEL, "JWMNP"] and len(frame) == 2
    assert frame.loc[0, ["JWTR", "ESP", "PUMA"]].tolist() == ["subway", "not applicable", "area 1"]
    newer = people.assign(RELSHIPP=21, JWTRNS=3).drop(columns=["RELP", "JWTR"])
    pd.testing.assert_frame_equal(load("acs_travel", saved(newer, tmp_path / "2019.csv")), frame)


def test_acs_downloads_california_into_the_cache(people, cache, monkeypatch):
    def source(survey_year, horizon, survey, root_dir):
        assert (survey_year, horizon, survey, root_dir) == ("2018", "1-Year", "person", str(cache / "acs"))
        return SimpleNamespace(get_data=lambda states, download: people if states == ["CA"] else None)

    monkeypatch.setitem(sys.modules, "folktables", SimpleNamespace(ACSDataSource=source))
    assert len(load("acs_income")) == 3
    monkeypatch.setitem(sys.modules, "folktables", None)
    with pytest.raises(InputError, match="pip install folktables"):
        load("acs_income")


@pytest.mark.parametrize(("case", "suffix"), [(str.upper, "csv.gz"), (str.lower, "csv")])
def test_mimic_takes_each_adults_first_stay(tmp_path, case, suffix):
    subjects, visits = [1, 1, 2, 3, 4, 5], range(6)
    times = [f"{year}-03-01 07:30:00" for year in (2151, 2150, 2150, 2150, 2150, 2150)]
    births = [f"{year}-03-01 00:00:00" for year in (2100, 1850, 2149, 2100, 2100)]
    tables = {
        "ICUSTAYS": {"subject_id": subjects, "hadm_id": visits, "first_careunit": "MICU", "intime": times},
        "ADMISSIONS": {
            "hadm_id": visits,
            "admittime": times,
            "admission_type": "URGENT",
            "insurance": "Private",
        },
        "PATIENTS": {"subject_id": [1, 2, 3, 4, 5], "gender": "F", "dob": births},
    }
    tables["ICUSTAYS"]["los"] = [9, 2, 3, 4, 0.4, 10.1]
    tables["ADMISSIONS"]["ethnicity"] = ["WHITE", "ASIAN - THAI", "PORTUGUESE", *["WHITE"] * 3]
    for name, columns in tables.items():
        saved(pd.DataFrame(columns).rename(columns=case), tmp_path / f"{name}.{suffix}")
    frame = load("mimic", tmp_path)
    assert frame.shape == (2, 8) and frame["stay_days"].tolist() == [2, 3]
    assert frame["age"].round().tolist() == [50, 90] and frame["ethnicity"].tolist() == ["Asian", "Other"]


@pytest.mark.parametrize(
    ("name", "file", "message"),
    [
        ("bike", "absent.csv", "Cannot read"),
        ("fico", "empty.csv", "Cannot read"),
        ("acs_income", "other.csv", "lacks 'AGEP'"),
        ("mimic", "other.csv", "not a folder with ICUSTAYS"),
    ],
)
def test_a_wrong_file_is_refused_in_one_line(tmp_path, name, file, message):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "other.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=message) as error:
        load(name, tmp_path / file)
    assert "\n" not in str(error.value)
