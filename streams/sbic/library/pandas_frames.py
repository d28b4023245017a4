"""The `Dialect` of pandas. Nothing here needs pyarrow."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from sbic.engine.arrays import Floats, Ints
from sbic.errors import BadInput
from sbic.files.coded import factorised
from sbic.library.columns import Column, id_text


class Pandas:
    """Results are indexed and named as crowd-kit's are."""

    def column(self, series: Any, name: str) -> Column:
        if (rows := _strings(series)) is not None:
            codes, firsts = factorised(rows)
            values = pd.Index(series.array.take(firsts), dtype=series.dtype)
            return Column(codes, values, rows.gather(firsts), is_text=True)
        if series.dtype == np.int64:
            codes, firsts = factorised(pl.Series(series.to_numpy()))
            values = pd.Index(series.array.take(firsts))
            return Column(codes, values, _texts(values))
        try:
            codes, distinct = pd.factorize(series.array)
        except (TypeError, NotImplementedError) as error:
            raise BadInput(
                f"the column {name!r} holds values such as {series.array[0]!r}, and each must be"
                f" one plain value ({error}). Convert lists to tuples, or give each choice a row."
            ) from error
        values = pd.Index(distinct, dtype=series.dtype, tupleize_cols=False)
        return Column(codes, values, _texts(values))

    def values(self, items: Sequence[Any], like: Any) -> Any:
        plain = pd.Index(items, tupleize_cols=False)
        if isinstance(like.dtype, pd.CategoricalDtype):
            known = like.categories
            return plain.astype(
                like.add_categories(plain.dropna().difference(known, sort=False)).dtype
            )
        with suppress(TypeError, ValueError, OverflowError):
            if (same := plain.astype(like.dtype)).tolist() == list(items):
                return same
        return plain

    def take(self, values: Any, places: Ints) -> Any:
        if (places >= 0).all():
            return values.take(places)
        return pd.Index([*values, None], object, tupleize_cols=False).take(places)

    def series(self, key: str, keys: Any, name: str, values: Any) -> Any:
        return pd.Series(values, keys.rename(key), values.dtype, name, copy=True)

    def table(self, key: str, keys: Any, columns: Mapping[str, Any]) -> Any:
        return pd.DataFrame(columns, keys.rename(key))

    def by_class(self, keys: Mapping[str, Any], classes: Any, numbers: Floats) -> Any:
        parts = [part.rename(name) for name, part in keys.items()]
        index = pd.MultiIndex.from_arrays(parts) if len(parts) > 1 else parts[0]
        return pd.DataFrame(numbers, index, classes.rename("label"), copy=True)


def _strings(series: Any) -> pl.Series | None:
    """Return a column that holds only text. pandas would take several times as long to code it."""
    if isinstance(series.dtype, pd.StringDtype) and series.dtype.storage == "pyarrow":
        return pl.Series(series.array.__arrow_array__())
    if isinstance(series.dtype, pd.StringDtype) or series.dtype == object:
        items = np.asarray(series)
        with suppress(TypeError):  # A later item is something else.
            if len(items) and isinstance(items[0], str):
                return pl.Series(items, dtype=pl.String)
    return None


def _texts(values: Any) -> pl.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return _texts(values.categories.take(values.codes))
    if values.dtype.kind in "iu":
        return pl.Series(values.to_numpy(f"{values.dtype.kind}8")).cast(pl.String)
    items = values.tolist()
    plain = values.inferred_type == "string"
    return pl.Series(items if plain else list(map(id_text, items)), dtype=pl.String)
