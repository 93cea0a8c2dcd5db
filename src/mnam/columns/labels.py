"""Category labels, and which spellings stand for the same one."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd

from mnam.columns.cells import Cells, spread
from mnam.columns.numbers import FALSE_WORDS, TRUE_WORDS
from mnam.io.names import fold, tidy

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_TRUTH = dict.fromkeys((*TRUE_WORDS, "1"), "true") | dict.fromkeys((*FALSE_WORDS, "0"), "false")


def label_key(text: str) -> str:
    """What spellings of one label share: 'North ' and 'north' have one key, as do 1 and 1.0."""
    key = fold(text)
    if _NUMBER.fullmatch(key):
        key = f"{Decimal(key.replace(',', '.')):f}"
        return key.rstrip("0").rstrip(".") if "." in key else key
    return key


def is_boolean(labels: Iterable[str]) -> bool:
    return {_TRUTH.get(label_key(label)) for label in labels} == {"true", "false"}


def _keys(texts: Iterable[str], boolean: bool) -> list[str]:
    keys = map(label_key, texts)
    return [_TRUTH.get(key, key) for key in keys] if boolean else list(keys)


def learn_labels(cells: Cells) -> tuple[tuple[str, ...], list[str]]:
    """The column's labels, each in its most common spelling, and the other spellings that were merged."""
    codes, texts = cells.distinct
    spellings: Counter[str] = Counter()
    for text, count in zip(texts.to_pylist(), np.bincount(codes + 1)[1:].tolist(), strict=True):
        spellings[text] += count
    ranked = sorted(spellings, key=lambda text: (-spellings[text], text))
    gaps = set(map(label_key, cells.missing))
    ranked = [text for text in ranked if label_key(text) not in gaps] if gaps else ranked
    labels: dict[str, str] = {}
    merged = []
    for text, key in zip(ranked, _keys(ranked, is_boolean(ranked)), strict=True):
        if key in labels:
            merged.append(f"'{text}' into '{labels[key]}'")
        else:
            labels[key] = _shown(text)
    if len(texts) > len(spellings):
        merged.append("labels that differ only in surrounding spaces")
    return tuple(labels[key] for key in sorted(labels)), merged


def _shown(text: str) -> str:
    return re.sub(r"^(-?\d+)\.0$", r"\1", tidy(text))


def as_category(cells: Cells, labels: tuple[str, ...]) -> pd.Categorical:
    """The cells as `labels`, followed by any labels that are not among them."""
    codes, distinct = cells.distinct
    texts, boolean, categories = distinct.to_pylist(), is_boolean(labels), list(labels)
    position = dict.fromkeys(map(label_key, cells.missing), -1)
    position |= {key: index for index, key in enumerate(_keys(labels, boolean))}
    keys = _keys(texts, boolean)
    for text, key in zip(texts, keys, strict=True):
        if key not in position:
            position[key] = len(categories)
            categories.append(_shown(text))
    known = np.array([position[key] for key in keys], dtype=np.int64)
    return pd.Categorical.from_codes(spread(known, codes, -1), pd.Index(categories, dtype=str))
