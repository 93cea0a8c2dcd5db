"""FICO's home equity credit lines, with the bureau's risk score as the target."""

import pandas as pd

from mnam.config.settings import DataSettings
from mnam.datasets.paper.sources import labelled, numbers, read_columns, restricted

COLUMNS = (
    *("ExternalRiskEstimate", "MSinceOldestTradeOpen", "MSinceMostRecentTradeOpen", "AverageMInFile"),
    *("NumSatisfactoryTrades", "NumTrades60Ever2DerogPubRec", "NumTrades90Ever2DerogPubRec"),
    *("PercentTradesNeverDelq", "MSinceMostRecentDelq", "MaxDelq2PublicRecLast12M", "MaxDelqEver"),
    *("NumTotalTrades", "NumTradesOpeninLast12M", "PercentInstallTrades", "MSinceMostRecentInqexcl7days"),
    *("NumInqLast6M", "NumInqLast6Mexcl7days", "NetFractionRevolvingBurden", "NetFractionInstallBurden"),
    *("NumRevolvingTradesWBalance", "NumInstallTradesWBalance", "NumBank2NatlTradesWHighUtilization"),
    "PercentTradesWBalance",
)
WITH_SLASH = {name.replace("2", "/", 1): name for name in COLUMNS}
"""Some copies write four headings with a slash where others have a 2."""
SPECIAL = {-9: "no bureau record", -8: "no usable trades", -7: "condition not met"}
WITH_TWO_CODES = ("MSinceMostRecentDelq", "MSinceMostRecentInqexcl7days")
_WORST_FIRST = ("derogatory comment", "120+ days late", "90 days late", "60 days late", "30 days late")
DELINQUENCY = {
    "MaxDelq2PublicRecLast12M": dict(
        enumerate((*_WORST_FIRST, "unknown", "unknown", "never late", "other", "other"))
    ),
    "MaxDelqEver": dict(enumerate((*_WORST_FIRST, "unknown", "never late", "other"), start=2)),
}
HOW_TO_GET = (
    "FICO gives out its HELOC file on request, at "
    "https://community.fico.com/s/explainable-machine-learning-challenge."
)


def fico(settings: DataSettings) -> pd.DataFrame:
    """The special codes become gaps, and rows without a score are dropped."""
    path = restricted(settings.path, "heloc_dataset_v1.csv", HOW_TO_GET)
    coded = numbers(read_columns(path, COLUMNS, WITH_SLASH))
    coded = coded[coded["ExternalRiskEstimate"] >= 0].reset_index(drop=True)
    frame = coded.mask(coded.isin(list(SPECIAL)))
    for name, labels in DELINQUENCY.items():
        frame[name] = labelled(frame[name], labels)
    # "It never happened" and "nothing to go by" mean different things, and a gap cannot tell them apart.
    for name in WITH_TWO_CODES:
        frame[f"{name} (code)"] = labelled(coded[name].where(frame[name].isna()), SPECIAL, gap="none")
    return frame
