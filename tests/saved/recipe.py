"""The recipe for curves.csv in the manual of 0.2.0, as users copied it. It never changes."""

import csv
from datetime import datetime
from itertools import groupby

import numpy as np

PARTS = {
    "value": lambda x: x,
    "date": lambda x: (x - datetime(1970, 1, 1)).total_seconds() / 3600,
    "month": lambda x: f"{x:%b}",
    "weekday": lambda x: f"{x:%A}",
    "hour": lambda x: x.hour + x.minute / 60 + x.second / 3600,
}


def effect(lines, x):
    """One term's mean, variance and logit for each mode: (k, 3)."""

    def table(kind, level=""):
        own = [a for a in lines if a["kind"] == kind and a["level"] in (level, f"'{level}")]
        return np.array([[a["mean"], a["variance"], a["logit"]] for a in own], float)

    if x is None:
        return table("intercept" if lines[0]["kind"] == "intercept" else "missing")
    x = PARTS[lines[0]["part"]](x)
    if lines[0]["kind"] == "level":
        return found if len(found := table("level", str(x))) else table("unseen")
    knots = np.unique([float(a["x"]) for a in lines if a["x"]])
    x = x % float(lines[0]["period"]) if lines[0]["period"] else x
    curves = table("knot").reshape(len(knots), -1).T
    return np.reshape([np.interp(x, knots, curve) for curve in curves], (-1, 3))


def predict(path, row):
    """Each mode's probability, mean and standard deviation."""
    with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        terms = [list(lines) for _, lines in groupby(csv.DictReader(file), lambda a: a["term"])]
    mean, variance, logit = sum(effect(lines, row.get(lines[0]["column"])) for lines in terms).T
    odds = np.exp(logit - logit.max())
    return odds / odds.sum(), mean, np.sqrt(variance)
