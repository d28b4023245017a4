"""A column of text as small numbers, which is how the engine takes it."""

import string
from typing import NamedTuple

import numpy as np
import polars as pl

from sbic.engine.arrays import Ints, Mask, kernel
from sbic.engine.blobs import Bytes
from sbic.engine.numbering import Numbering
from sbic.engine.threads import slices

GAP = -1
_ZERO, _MOST_DIGITS = ord("0"), 18


class Coded(NamedTuple):
    """Row `r` holds `texts[codes[r]]`, or nothing if its code is `GAP`."""

    texts: pl.Series
    codes: Ints

    def rows(self) -> pl.Series:
        return self.texts.clone().extend_constant(None, 1).gather(self.codes)


def coded(column: pl.Series) -> Coded:
    """Return the column by its distinct texts, in order of first appearance.

    >>> texts, codes = coded(pl.Series(["b", None, "a", "b"]))
    >>> texts.to_list(), codes.tolist()
    (['b', 'a'], [0, -1, 1, 0])
    """
    codes, firsts = factorised(column)
    return Coded(column.gather(firsts), codes)


def factorised(column: pl.Series, seed: int = 0) -> tuple[Ints, Ints]:
    """Return each row's code, and the first row that has each code."""
    # Numbering hashes takes a tenth of the time that polars needs to group text.
    numbering, codes, found = Numbering(), np.empty(len(column), np.int64), [np.zeros(0, np.int64)]
    is_own_key, parts = column.dtype == pl.Int64 and not column.has_nulls(), slices(len(column))
    for rows in parts:
        keys = column[rows].reinterpret(signed=False) if is_own_key else column[rows].hash(seed)
        codes[rows], new = numbering.number(keys.to_numpy(writable=True))
        found.append(new + rows.start)
    distinct = column.gather(firsts := np.concatenate(found))
    if not (is_own_key or all(distinct.gather(codes[rows]).equals(column[rows]) for rows in parts)):
        return factorised(column, seed + 1)  # Two values share a hash.
    if not column.has_nulls():
        return codes, firsts
    kept = distinct.is_not_null().to_numpy()
    return np.where(kept, kept.cumsum() - 1, GAP)[codes], firsts[kept]


def in_order(ids: Coded) -> tuple[Coded, Ints]:
    """Return ids with t2 before t10, and each old code's new.

    >>> in_order(coded(pl.Series(["t10", "u", "t2", "t02"])))[0].texts.to_list()
    ['t2', 't02', 't10', 'u']
    """
    return _recoded(ids, _natural_order(ids.texts))


def only(ids: Coded, rows: Mask) -> tuple[Coded, Ints]:
    """Return some rows, none a gap, with only their own texts, and each old code's new one."""
    some = Coded(ids.texts, ids.codes[rows])
    return _recoded(some, np.flatnonzero(np.bincount(some.codes)))


def _recoded(ids: Coded, order: Ints) -> tuple[Coded, Ints]:
    new = np.full(len(ids.texts) + 1, GAP)  # The last is for gaps.
    new[order] = np.arange(len(order))
    return Coded(ids.texts.gather(order), new.take(ids.codes)), new[:-1]


def places(texts: pl.Series, among: pl.Series) -> Ints:
    """Return where each text stands among distinct ones, or `GAP`."""
    if texts.is_empty():
        return np.zeros(0, np.int64)
    codes = factorised(pl.concat([among, texts]))[0][len(among) :]
    return np.where(codes < len(among), codes, GAP)


def _natural_order(texts: pl.Series) -> Ints:
    """Return the order by what precedes the final digits, then by their count, then by value."""
    edges = np.append(0, texts.str.len_bytes().to_numpy().cumsum(dtype=np.int64))
    data = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
    counts, numbers, alike = _endings(data, edges)
    if (longest := int(counts.max(initial=0))) > _MOST_DIGITS:
        digits = "1" + texts.str.tail(pl.Series(counts))
        numbers = digits.str.zfill(longest + 1).rank("dense").to_numpy()
    order: Ints = numbers.argsort()
    if not alike:
        distinct, stem = coded(texts.str.strip_chars_end(string.digits))
        order = order[distinct.rank("ordinal").to_numpy()[stem[order]].argsort(kind="stable")]
    return order


@kernel
def _endings(data: Bytes, edges: Ints) -> tuple[Ints, Ints, bool]:
    """Return how many digits end each text, their number, and whether all that precedes is alike.

    A leading 1 makes a longer run of digits a larger number.
    """
    counts, numbers = np.zeros(len(edges) - 1, np.int64), np.ones(len(edges) - 1, np.int64)
    alike = True
    for row in range(len(counts)):
        low, stem_end, high = edges[row], edges[row + 1], edges[row + 1]
        while stem_end > low and _ZERO <= data[stem_end - 1] <= _ZERO + 9:
            stem_end -= 1
        counts[row] = high - stem_end
        for at in range(stem_end, high):
            numbers[row] = 10 * numbers[row] + data[at] - _ZERO
        alike = alike and stem_end - low == edges[1] - counts[0]
        for at in range(low, stem_end if alike else low):
            alike &= data[at] == data[at - low]
    return counts, numbers, alike
