"""MIMIC-III (Johnson et al. 2016): days in intensive care, from seven facts known on admission."""

from pathlib import Path

import numpy as np
import pandas as pd

from mnam.config.settings import DataSettings
from mnam.datasets.paper.sources import read_columns, restricted
from mnam.errors import InputError

TABLES = {
    "ICUSTAYS": ("subject_id", "hadm_id", "first_careunit", "intime", "los"),
    "ADMISSIONS": ("hadm_id", "admittime", "admission_type", "insurance", "ethnicity"),
    "PATIENTS": ("subject_id", "gender", "dob"),
}
ETHNICITIES = {
    "White": "WHITE",
    "Black": "BLACK",
    "Hispanic": "HISPANIC",
    "Asian": "ASIAN",
    "Unknown": "UNKNOWN|UNABLE|PATIENT DECLINED",
}
"""The 41 recorded ethnicities fall into these groups by their first words, or else into "Other"."""
YOUNGEST, OLDEST = 15, 90
"""To protect them, patients over 89 are recorded as about 300 years old."""
HOURS = (12, 240)
HOW_TO_GET = (
    "MIMIC-III needs credentialed access, from https://physionet.org/content/mimiciii/. "
    "Make a folder of its ADMISSIONS, ICUSTAYS and PATIENTS files (.csv or .csv.gz)."
)


def mimic(settings: DataSettings) -> pd.DataFrame:
    """Each patient's first stay, if it lasted 12 to 240 hours and the patient was 15 or older."""
    folder = restricted(settings.path, "mimic3", HOW_TO_GET)
    stays, admissions, patients = (read_columns(_file(folder, name), TABLES[name]) for name in TABLES)
    stays = stays.assign(intime=_times(stays["intime"])).sort_values(["subject_id", "intime"])
    stays = (
        stays.drop_duplicates("subject_id").merge(admissions, on="hadm_id").merge(patients, on="subject_id")
    )
    age = (stays["intime"] - _times(stays["dob"])).dt.days / 365.25
    groups = [stays["ethnicity"].astype(str).str.match(start, na=False) for start in ETHNICITIES.values()]
    frame = pd.DataFrame(
        {
            "gender": stays["gender"].replace({"F": "Female", "M": "Male"}),
            "age": age.clip(upper=OLDEST),
            "ethnicity": np.select(groups, list(ETHNICITIES), "Other"),
            "insurance": stays["insurance"],
            "admission_type": stays["admission_type"].str.capitalize(),
            "first_care_unit": stays["first_careunit"],
            "admission_hour": _times(stays["admittime"]).dt.hour,
            "stay_days": pd.to_numeric(stays["los"], errors="coerce"),
        }
    )
    return frame[(age >= YOUNGEST) & (24 * frame["stay_days"]).between(*HOURS)].reset_index(drop=True)


def _file(folder: Path, table: str) -> Path:
    found = [path for path in sorted(folder.glob("*")) if path.name.upper().startswith(f"{table}.")]
    if not found:
        raise InputError(f"'{folder}' is not a folder with {table}.csv in it. {HOW_TO_GET}")
    return found[0]


def _times(text: pd.Series) -> pd.Series:
    """In seconds, since a span of 300 years overflows in nanoseconds."""
    return pd.to_datetime(text, format="ISO8601", errors="coerce").dt.as_unit("s")
