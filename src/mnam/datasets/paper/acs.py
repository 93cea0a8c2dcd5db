"""The American Community Survey: folktables' income and travel tasks (Ding et al. 2021), as regressions."""

from importlib.resources import files

import pandas as pd
import yaml

from mnam.config.settings import DataSettings
from mnam.datasets.paper.sources import cache, downloading, labelled, numbers, read_columns, select
from mnam.errors import InputError

YEAR, STATE = "2018", "CA"
INCOME = ("AGEP", "COW", "SCHL", "MAR", "OCCP", "POBP", "RELP", "WKHP", "SEX", "RAC1P")
TRAVEL = (
    *("AGEP", "SCHL", "MAR", "SEX", "DIS", "ESP", "MIG", "RELP", "RAC1P"),
    *("PUMA", "ST", "CIT", "OCCP", "JWTR", "POWPUMA", "POVPIP"),
)
SINCE_2019 = {"RELSHIPP": "RELP", "JWTRNS": "JWTR"}


def acs_income(settings: DataSettings) -> pd.DataFrame:
    """Personal income in $1,000, for people over 16 who worked and earned over $100."""
    people = _people(settings.path, (*INCOME, "PINCP"), "PINCP > 100 and WKHP > 0")
    return people.assign(PINCP=people["PINCP"] / 1_000)


def acs_travel(settings: DataSettings) -> pd.DataFrame:
    """Minutes to work, for civilians over 16 who were at work. Those who work at home have none."""
    return _people(settings.path, (*TRAVEL, "JWMNP", "ESR"), "ESR == 1 and JWMNP > 0").drop(columns="ESR")


def _people(path: str | None, columns: tuple[str, ...], condition: str) -> pd.DataFrame:
    needed = (*columns, "PWGTP")
    coded = read_columns(path, needed, SINCE_2019) if path else _download(needed)
    people = numbers(coded).query(f"AGEP > 16 and PWGTP >= 1 and {condition}")[list(columns)]
    codebook = yaml.safe_load((files("mnam.datasets.paper") / "acs_codes.yaml").read_bytes())
    for name in columns:
        # By the file's own heading, since the renamed columns were also given new codes.
        if entry := codebook.get(coded.attrs["headings"][name].upper()):
            labels = _by_range(people[name], entry.get("from", {})) | entry.get("codes", {})
            people[name] = labelled(people[name], labels, gap="not applicable")
    return people.reset_index(drop=True)


def _by_range(codes: pd.Series, starts: dict[int, str]) -> dict[int, str]:
    """Hundreds of codes have no label of their own here. Each keeps its number, after its range's name."""
    return {
        int(code): f"{starts[max(below)]} {code:.0f}"
        for code in codes.dropna().unique()
        if (below := [start for start in starts if start <= code])
    }


def _download(columns: tuple[str, ...]) -> pd.DataFrame:
    try:
        from folktables import ACSDataSource
    except ImportError:
        raise InputError(
            "Downloading the survey needs one more package: pip install folktables. "
            "Or set data.path to a PUMS person file, such as psam_p06.csv."
        ) from None
    source = f"the {YEAR} survey for {STATE}"
    with downloading(source):
        survey = ACSDataSource(
            survey_year=YEAR, horizon="1-Year", survey="person", root_dir=str(cache() / "acs")
        )
        frame = survey.get_data(states=[STATE], download=True)
    return select(frame, columns, source, SINCE_2019)
