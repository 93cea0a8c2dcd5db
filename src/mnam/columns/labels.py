"""Category labels, and which spellings stand for the same one."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pandas as pd

from mnam.columns.cells import GAPS, Cells, spread
from mnam.columns.numbers import FALSE_WORDS, TRUE_WORDS
from mnam.io.names import fold, tidy

_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TRUTH = dict.fromkeys((*TRUE_WORDS, "1"), "true") | dict.fromkeys((*FALSE_WORDS, "0"), "false")


def _shown(text: str) -> str:
    """A label as written, but for stray spaces and the .0 that a column of floats adds."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", tidy(text))


def _folded(text: str) -> str:
    """What 'North' and 'north' share. 0117 and 117 stay apart, as do 1.1 and 1.10."""
    return fold(_shown(text))


def _truth(text: str) -> str:
    return _TRUTH.get(key := _folded(text), key)


def _by_value(text: str) -> str:
    """What 01, 1 and 1,00 share. 1,000 could be a thousand, and so has no one value."""
    key = fold(text)
    if _NUMBER.fullmatch(key) and not _THOUSANDS.fullmatch(key):
        key = f"{Decimal(key.replace(',', '.')):f}"
        return key.rstrip("0").rstrip(".") if "." in key else key
    return key


def is_boolean(labels: Iterable[str]) -> bool:
    seen = set()
    for label in labels:
        seen.add(_TRUTH.get(_folded(label)))
        if None in seen:
            return False
    return len(seen) == 2


def learn_labels(cells: Cells) -> tuple[tuple[str, ...], list[str]]:
    """The column's labels, each in its most common spelling, and the other spellings that were merged."""
    codes, texts = cells.distinct
    spellings: Counter[str] = Counter()
    for text, count in zip(texts.to_pylist(), np.bincount(codes + 1)[1:].tolist(), strict=True):
        spellings[text] += count
    ranked = sorted(spellings, key=lambda text: (-spellings[text], text))
    gaps = set(map(_by_value, cells.missing))
    ranked = [text for text in ranked if _by_value(text) not in gaps] if gaps else ranked
    filled = [text for text in ranked if text.lower() not in GAPS] if cells.literal else []
    if filled and all(map(_NUMBER.fullmatch, filled)):  # NA is a region beside EU, but a gap beside 1 and 2.
        ranked = filled
    labels: dict[str, str] = {}
    merged = []
    key_of = _shown if cells.literal else _truth if is_boolean(ranked) else _folded
    for text in ranked:
        if (key := key_of(text)) in labels:
            merged.append(f"'{text}' into '{labels[key]}'")
        else:
            labels[key] = _shown(text)
    if len(texts) > len(spellings):
        merged.append("labels that differ only in surrounding spaces")
    return tuple(labels[key] for key in sorted(labels, key=lambda key: (fold(key), key))), merged


def as_category(cells: Cells, labels: tuple[str, ...]) -> pd.Categorical:
    """The cells as `labels`, followed by any labels that are not among them.

    A spelling that is no label stands for the one label that differs only in case, or else has its value.
    """
    codes, distinct = cells.distinct
    texts, categories = distinct.to_pylist(), list(labels)
    known = np.full(len(texts), -1)
    waiting = list(range(len(texts)))
    for key_of in (str, _shown, _truth if is_boolean(labels) else _folded, _by_value):
        position: dict[str, int] = {}
        for index, key in enumerate(map(key_of, labels)):
            position[key] = -1 if key in position else index
        known[waiting] = [position.get(key_of(texts[index]), -1) for index in waiting]
        if not (waiting := np.flatnonzero(known < 0).tolist()):
            break
    unseen = dict.fromkeys((*GAPS, *map(_by_value, cells.missing)), -1)
    for index in waiting:
        if (key := _by_value(texts[index])) not in unseen:
            unseen[key] = len(categories)
            categories.append(_shown(texts[index]))
        known[index] = unseen[key]
    return pd.Categorical.from_codes(spread(known, codes, -1), pd.Index(categories, dtype=str))
