"""A column of labels, each spelled out once however many rows repeat it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfingest.formats.grid import Grid, Indices
from cfingest.parsing.cells import fold, tidy

Mask = NDArray[np.bool_]
_DITTO = {'"', "''", "〃", "″", "同上", "ditto"}


@dataclass(frozen=True, eq=False)
class Labels:
    codes: Indices  # by row: a position in `texts`
    texts: list[str]

    @classmethod
    def of(cls, grid: Grid, column: int) -> "Labels":
        """A whole column as it is written."""
        return cls(*grid.encode(column))

    def __getitem__(self, rows: Indices | Mask | slice) -> "Labels":
        """Some rows, and only the texts that they use."""
        if isinstance(rows, slice) and rows == slice(None):
            return self
        codes, is_used = self.codes[rows], np.zeros(len(self.texts), bool)
        is_used[codes] = True
        if is_used.all():
            return Labels(codes, self.texts)
        return Labels((np.cumsum(is_used) - 1)[codes], [self.texts[code] for code in np.flatnonzero(is_used)])

    def test(self, predicate: Callable[[str], object]) -> Mask:
        return np.array([bool(predicate(text)) for text in self.texts], bool)[self.codes]

    def first_row(self, code: int) -> int:
        return int(np.argmax(self.codes == code))

    def unify(self, key_of: Callable[[str], str] = fold) -> "Labels":
        """Tidy labels, where spellings that have one key take the commonest."""
        keys = [key_of(text) for text in self.texts]
        commonest: dict[str, int] = {}
        for code in np.argsort(-np.bincount(self.codes, minlength=len(keys)), kind="stable"):
            commonest.setdefault(keys[code], int(code))
        position = {key: index for index, key in enumerate(commonest)}
        codes = np.array([position[key] for key in keys], np.int64)[self.codes]
        return Labels(codes, [tidy(self.texts[code]) for code in commonest.values()])

    def fill_down(self, may_fill: Mask | bool) -> "Labels":
        """Ditto marks, and blank cells where `may_fill`, take the label above."""
        is_open: Mask | bool = self.test(_DITTO.__contains__) if _DITTO.intersection(self.texts) else False
        if "" in self.texts:
            is_open |= (self.codes == self.texts.index("")) & may_fill
        if not np.any(is_open):
            return self
        rows = np.arange(len(self.codes))
        return self[np.maximum.accumulate(np.where(is_open, 0, rows))]


def combine(columns: Sequence[Labels], length: int) -> tuple[Indices, list[tuple[str, ...]]]:
    """A code by row for each combination of labels, and the combinations."""
    if len(columns) == 1:
        return columns[0].codes, [(text,) for text in columns[0].texts]
    codes = group([column.codes for column in columns], length)
    rows = np.zeros(codes.max(initial=-1) + 1, np.int64)
    rows[codes] = np.arange(length)
    return codes, [tuple(column.texts[column.codes[row]] for column in columns) for row in rows]


def group(columns: Sequence[Indices], length: int) -> Indices:
    """Codes from 0, equal for the rows that agree in every column."""
    codes = np.zeros(length, np.int64)
    for column in columns:
        codes = pd.factorize(codes * (column.max(initial=0) + 1) + column)[0]
    return codes
