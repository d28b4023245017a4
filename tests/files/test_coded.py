"""Text as small numbers."""

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from sbic.files.coded import coded, factorised, in_order, only, places

IDS = st.builds(str.__add__, st.text("aé1-", max_size=2), st.text("019", max_size=22))


@given(st.lists(st.none() | IDS), st.lists(st.none() | IDS))
def test_codes_give_the_rows_back(rows, others):
    found = coded(pl.Series(rows, dtype=pl.String))
    distinct = [text for text in dict.fromkeys(rows) if text is not None]
    assert (found.texts.to_list(), found.rows().to_list()) == (distinct, rows)
    expected = [distinct.index(text) if text in distinct else -1 for text in others]
    assert places(pl.Series(others, dtype=pl.String), found.texts).tolist() == expected


@given(st.lists(IDS))
def test_ids_are_ordered_by_their_final_number(rows):
    found, _ = in_order(coded(pl.Series(rows, dtype=pl.String)))
    order = sorted(set(rows), key=lambda text: (text.rstrip("0123456789"), len(text), text))
    assert (found.texts.to_list(), found.rows().to_list()) == (order, rows)


@given(st.lists(st.none() | st.integers(-(2**63), 2**63 - 1) | st.integers(-2, 2)))
def test_whole_numbers_are_coded_in_order_of_appearance(rows):
    codes, firsts = factorised(pl.Series(rows, dtype=pl.Int64))
    distinct = [number for number in dict.fromkeys(rows) if number is not None]
    assert [rows[first] for first in firsts] == distinct
    assert [[*distinct, None][code] for code in codes] == rows


@given(st.lists(st.tuples(st.none() | IDS, st.booleans())))
def test_some_rows_keep_only_their_own_texts_in_order(rows):
    ids, _ = in_order(coded(pl.Series([text for text, _ in rows], dtype=pl.String)))
    chosen = np.array([keep and text is not None for text, keep in rows], bool)
    kept = [text for (text, _), keep in zip(rows, chosen, strict=True) if keep]
    some, new = only(ids, chosen)
    assert some.rows().to_list() == kept
    assert some.texts.to_list() == [text for text in ids.texts if text in kept]
    assert new.tolist() == places(ids.texts, some.texts).tolist()


def test_codes_hold_throughout_a_long_column():
    rows = (pl.int_range(200_000, eager=True) * 7 % 150_001).cast(pl.String).scatter(70_000, None)
    found = coded(rows)
    assert found.texts.equals(rows.drop_nulls().unique(maintain_order=True))
    assert found.rows().equals(rows)


def test_texts_that_share_a_hash_stay_apart(monkeypatch):
    true_hash = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda rows, seed: true_hash(rows, seed) * min(seed, 1))
    assert coded(pl.Series(["a", "b", "a"])).codes.tolist() == [0, 1, 0]
