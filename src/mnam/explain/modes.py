"""What each mode is: its share, what selects it, and whether it stands apart from the others."""

import numpy as np
import pandas as pd

from mnam.explain.curves import mixture_of, values_in_units
from mnam.explain.privacy import is_named
from mnam.families.isolation import isolated
from mnam.fitted.model import Fitted
from mnam.terms.encoder import Encoder
from mnam.terms.term import Term

SEPARATE = 0.05
"""Two modes are separate when they overlap less than this: about four deviations apart."""
FEWEST_ROWS = 10
SELECTS = 0.1
"""A feature selects a mode when it explains this share of the variance of belonging to it."""


def groups(model: Fitted) -> np.ndarray:
    """Each mode's group, from 0. Modes that overlap, directly or through others, are one group.

    A mode of only a handful of rows joins the mode that it overlaps most.
    """
    findings = model.readable()[1]
    linked, others = findings.overlap >= SEPARATE, findings.overlap - 2 * np.eye(model.n_modes)
    for mode in np.flatnonzero(findings.support[0] < FEWEST_ROWS):
        nearest = (others[mode] + (findings.support[0] >= FEWEST_ROWS)).argmax()
        linked[mode], linked[:, mode] = False, False
        linked[mode, [mode, nearest]] = linked[nearest, mode] = True
    for _ in range(model.n_modes):
        linked = linked @ linked
    return np.unique(linked.argmax(axis=1), return_inverse=True)[1]


@isolated
def modes(model: Fitted) -> pd.DataFrame:
    """One line per mode.

    `mean` and `std` are those of a typical row that it serves. `agreement` is the share of members that
    found it, and `overlap` its largest with another mode. `selected_by` says where it is most common.
    """
    findings, values = model.readable()[1], values_in_units(model)
    sums = values[:1].copy()
    sums[..., 1] = (values[..., 1] * findings.support).sum(axis=0) / findings.support[0].clip(min=1e-9)
    sums[..., 1] = sums[..., 1].clip(min=values[0, :, 1])
    typical = mixture_of(model, sums)
    return pd.DataFrame(
        {
            "mode": range(model.n_modes),
            "share": findings.shares.astype(float),
            "mean": typical.means.flatten().numpy(),
            "std": typical.variances.flatten().sqrt().numpy(),
            "group": groups(model),
            "overlap": (findings.overlap * (1 - np.eye(model.n_modes))).max(axis=1),
            "agreement": findings.agreement.astype(float),
            "selected_by": ["; ".join(table["where"]) for table in reasons(model)],
        }
    )


def reasons(model: Fitted) -> list[pd.DataFrame]:
    """Each mode's `selectors`. Where modes have the same first one, a last line tells them apart.

    That line is measured on the rows of those modes only, which its `among` lists.
    """
    tables = [selectors(model, [mode]).assign(among=None) for mode in range(model.n_modes)]
    firsts = ["".join(table["where"][:1]) for table in tables]
    for mode, table in enumerate(tables):
        rivals = [other for other, first in enumerate(firsts) if first and first == firsts[mode]]
        for line in selectors(model, [mode], 1, rivals).to_dict("records") if len(rivals) > 1 else ():
            if line["term"] not in set(table["term"]):
                tables[mode] = pd.DataFrame([*table.to_dict("records"), line | {"among": rivals}])
    return tables


def selectors(
    model: Fitted, chosen: list[int], most: int = 3, among: list[int] | None = None
) -> pd.DataFrame:
    """The `conditions` that best tell the rows of these modes from the rest, or from those `among`."""
    support = model.readable()[1].support.astype(float)
    total = support[:, among or slice(None)].sum(axis=1)
    return conditions(model.encoder, support[:, chosen].sum(axis=1), total).head(most)


def conditions(encoder: Encoder, own: np.ndarray, total: np.ndarray) -> pd.DataFrame:
    """Plain conditions that tell some rows from the rest, given both counts for each table row.

    For each: `where`, the share of such rows `inside` and `outside` that condition, and `strength`, the
    share of the variance of belonging that it explains. The best is first. These are associations.
    """
    share = own[0] / max(total[0], 1e-9)
    # No condition explains more than all of its term's table rows do, which rules most terms out at once.
    explained = np.add.reduceat(
        (own - share * total) ** 2 / total.clip(min=1e-9), np.r_[0, encoder.offsets[:-1]]
    )
    lines = []
    for index in np.flatnonzero(explained[1:] > SELECTS * total[0] * share * (1 - share)).tolist():
        term, rows = encoder.terms[index], encoder.rows(index)
        lines.append((term.name, *_best_condition(term, own[rows], total[rows])))
    table = pd.DataFrame(lines, columns=["term", "where", "inside", "outside", "strength"])
    return table[table["strength"] >= SELECTS].sort_values("strength", ascending=False, ignore_index=True)


def _best_condition(term: Term, own: np.ndarray, total: np.ndarray) -> tuple[str, float, float, float]:
    """The best of: a number below or above a knot, a few levels that may be named, a gap."""
    n, share = term.axis.missing_row, own.sum() / total.sum()
    if term.axis.kind == "category":
        named = np.flatnonzero(is_named(term))
        order = named[np.argsort(-(own[named] - share * total[named]))[:4]]
        sums = np.stack([own[order].cumsum(), total[order].cumsum()])
    else:
        below = np.stack([own[:n].cumsum(), total[:n].cumsum()])
        sums = np.concatenate([below, below[:, -1:] - below], axis=1)
    served, rows = np.append(sums, [[own[n]], [total[n]]], axis=1)
    inside, outside = served / rows.clip(min=1e-9), (own.sum() - served) / (total.sum() - rows).clip(min=1e-9)
    part = rows / total.sum()
    strength = (inside - outside).clip(min=0) ** 2 * part * (1 - part) / max(share * (1 - share), 1e-9)
    # A trend's rows are shared between the two ends of its span, so its counts locate nothing.
    strength *= term.axis.kind != "trend"
    best = int(strength.argmax())
    if best == len(strength) - 1:
        text = "missing"
    elif term.axis.kind == "category":
        text = " or ".join(term.axis.levels[level] for level in order[: best + 1])
    else:
        knot = number_label(term.axis.knots[best % n], term.axis.is_date)
        text = f"{'at most' if best < n else 'over'} {knot}"
    return f"{term.name} is {text}", inside[best], outside[best], strength[best]


def number_label(x: float, as_date: bool = False) -> str:
    """A number, or hours since 1970, as the user would write it. Four digits may be a year."""
    if as_date:
        return str(np.datetime64(round(x), "h").astype("datetime64[D]"))
    return f"{x:,.0f}" if 9999.5 <= abs(x) < 1e15 else f"{x:.4g}"
