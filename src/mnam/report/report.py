"""The report: one page that holds its own styles, script and numbers."""

import html
import math
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from mnam.evaluation import rivals
from mnam.explain.modes import SEPARATE, number_label
from mnam.explain.privacy import FEWEST_NAMED, discreet
from mnam.io.names import counted
from mnam.report import evidence as known
from mnam.report.payload import payload
from mnam.report.story import story
from mnam.report.view import View, colour


@dataclass(frozen=True, repr=False)
class Report:
    html: str

    def save(self, path: str | Path) -> None:
        Path(path).write_text(self.html, encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def render(view: View | None, evidence: known.Evidence) -> Report:
    """Without a view, as for a baseline, the page has only scores and the account of the table."""
    notes = discreet(
        evidence.notes, view.model if view else None, evidence.run.table if evidence.run else None
    )
    evidence = replace(evidence, notes=tuple(notes))
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters |= {
        "about": _about,
        "number": _number,
        "percent": _percent,
        "counted": counted,
        "colour": colour,
    }
    page = templates.get_template("report.html").render(
        view=view,
        evidence=evidence,
        known=known,
        rivals=rivals,
        story=view and story(view, evidence.data),
        payload=payload(view, evidence),
        separate=SEPARATE,
        fewest=FEWEST_NAMED,
        version=version("mnam"),
    )
    return Report(page)


def _number(x: float, digits: int | None = None) -> str:
    return number_label(x if digits is None else float(f"{x:.{digits}g}"))


def _about(mean: float, std: float, is_positive: bool) -> str:
    """A mean, without the digits that its own spread makes meaningless. A rate keeps two of them."""
    unit = min(std, abs(mean) / 10) if abs(mean) > std or is_positive else std
    return number_label(round(mean, -math.floor(math.log10(unit or 1))) + 0.0)


def _percent(share: float) -> str:
    """With a decimal near the ends, so that rare is not shown as never."""
    return f"{share:.1%}" if 0.0005 <= min(share, 1 - share) < 0.02 else f"{share:.0%}"
