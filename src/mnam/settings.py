"""Every setting and its default. The command line and the estimator both start from these."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from mnam.plugins import Plugin


def _as_list(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


Auto = Literal["auto"]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Strength = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]
OneOrMore = BeforeValidator(_as_list)
Names = Annotated[tuple[str, ...], OneOrMore]


@dataclass(frozen=True)
class DataSettings:
    """Which table to use, and the role of each of its columns."""

    name: str = "california"
    path: str | None = None
    target: str | None = None
    header: bool = True
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    features: Names = ()
    drop: Names = ()
    categorical: Names = ()
    numeric: Names = ()
    missing: Names = ()
    weight: str | None = None
    group: str | None = None
    time: str | None = None
    id: str | None = None
    plugin: Plugin | None = field(default=None)
