"""What each mode is: its share, what selects it, and whether it stands apart from the others."""

import numpy as np
import pandas as pd

from mnam.data.terms import Term
from mnam.explain.curves import values_in_units
from mnam.fitted import Fitted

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


def modes(model: Fitted) -> pd.DataFrame:
    """One line per mode.

    `mean` and `std` are those of a typical row that it serves. `agreement` is the share of members that
    found it, and `overlap` its largest with another mode. `selected_by` says where it is most common.
    """
    findings, values = model.readable()[1], values_in_units(model)
    variance = (values[..., 1] * findings.support).sum(axis=0) / findings.support[0].clip(min=1e-9)
    return pd.DataFrame(
        {
            "mode": range(model.n_modes),
            "share": findings.shares.astype(float),
            "mean": values[0, :, 0],
            "std": np.sqrt(variance),
            "group": groups(model),
            "overlap": (findings.overlap * (1 - np.eye(model.n_modes))).max(axis=1),
            "agreement": findings.agreement.astype(float),
            "selected_by": ["; ".join(selectors(model, [mode])["where"]) for mode in range(model.n_modes)],
        }
    )


def selectors(model: Fitted, chosen: list[int], most: int = 3) -> pd.DataFrame:
    """The terms that best tell the rows of these modes from the rest, as plain conditions.

    For each: `where`, the modes' share of the rows `inside` and `outside` that condition, and
    `strength`, the share of the variance of belonging that it explains. These are associations.
    """
    support = model.readable()[1].support.astype(float)
    lines = []
    for index, term in enumerate(model.encoder.terms):
        rows = support[model.encoder.rows(index)]
        lines.append((term.name, *_best_condition(term, rows[:, chosen].sum(axis=1), rows.sum(axis=1))))
    table = pd.DataFrame(lines, columns=["term", "where", "inside", "outside", "strength"])
    table = table[table["strength"] >= SELECTS]
    return table.sort_values("strength", ascending=False, ignore_index=True).head(most)


def _best_condition(term: Term, own: np.ndarray, total: np.ndarray) -> tuple[str, float, float, float]:
    """The best of: a number below or above a knot, the few levels where the modes are commonest, a gap."""
    n, share = term.missing_row, own.sum() / total.sum()
    if term.kind == "category":
        order = np.argsort(-(own[:n] - share * total[:n]))[:4]
        sets = [order[: i + 1] for i in range(len(order))]
        texts = [f"is {' or '.join(term.levels[level] for level in chosen)}" for chosen in sets]
        sums = np.stack([own[order].cumsum(), total[order].cumsum()])
    else:
        below = np.stack([own[:n].cumsum(), total[:n].cumsum()])
        texts = [f"is at most {knot_label(term, x)}" for x in term.knots]
        texts += [f"is over {knot_label(term, x)}" for x in term.knots]
        sums = np.concatenate([below, below[:, -1:] - below], axis=1)
    served, rows = np.append(sums, [[own[n]], [total[n]]], axis=1)
    inside, outside = served / rows.clip(min=1e-9), (own.sum() - served) / (total.sum() - rows).clip(min=1e-9)
    part = rows / total.sum()
    strength = (inside - outside).clip(min=0) ** 2 * part * (1 - part) / max(share * (1 - share), 1e-9)
    best = int(strength.argmax())
    return f"{term.name} {[*texts, 'is missing'][best]}", inside[best], outside[best], strength[best]


def knot_label(term: Term, x: float) -> str:
    return number_label(x, term.part == "date" and term.kind != "phase")


def number_label(x: float, is_date: bool = False) -> str:
    """A number, or hours since 1970, as the user would write it."""
    if is_date:
        return str(np.datetime64(round(x), "h").astype("datetime64[D]"))
    return f"{x:,.0f}" if 1000 <= abs(x) < 1e15 else f"{x:.4g}"
