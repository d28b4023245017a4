"""`Aggregator` on pandas and polars frames."""

import datetime
import decimal
import pickle
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import sbic
from tests import command
from tests.crowds import simulated

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

# The second value is the first task and wins it; the first value is the second task and wins that.
CODES = {"task": [1, 1, 1, 0, 0, 0], "worker": [0, 1, 2] * 2, "label": [1, 1, 0, 0, 0, 0]}
DAYS = [datetime.datetime(2024, 1, day) for day in (1, 2, 3)]
PANDAS = [
    pd.Series(["007", "7", "é"]),
    pd.Series(["a", "b", "c"], dtype=object),
    pd.Series(["a", "b", "c"], dtype="string[python]"),
    pd.Series([-1, 2, 10], dtype="int8"),
    pd.Series([2**63, 2**63 + 1, 0], dtype="uint64"),
    pd.Series([2**70, 2**70 + 1, 0]),
    pd.Series([1, 2, 3], dtype="Int32"),
    pd.Series([0.1, 1.0, 2.5], dtype="float32"),
    pd.Series(pd.Categorical(["b", "a", "c"], ["unused", "c", "b", "a"], ordered=True)),
    pd.Series([5, 6, 7], dtype="category"),
    pd.Series(DAYS).dt.tz_localize("UTC"),
    pd.Series([("a", 1), ("a", 2), ("b", 1)]),
    pd.Series([uuid.UUID(int=number) for number in range(3)]),
    pd.Series([1, "b", 2.5]),
]
POLARS = [
    pl.Series(["007", "7", "[1, 2]"]),
    pl.Series([-1, 2, 10], dtype=pl.Int8),
    pl.Series([2**63, 2**63 + 1, 0], dtype=pl.UInt64),
    pl.Series([0.1, 1.0, 2.5], dtype=pl.Float32),
    pl.Series(["b", "a", "c"], dtype=pl.Categorical),
    pl.Series(["b", "a", "c"], dtype=pl.Enum(["unused", "c", "b", "a"])),
    pl.Series(DAYS),
    pl.Series(DAYS) - DAYS[0],
    pl.Series([b"\xff", b"\xfe", b"a"]),
    pl.Series([decimal.Decimal(text) for text in ("1.5", "2.5", "3.5")]),
    pl.Series([{"a": 1}, {"a": 2}, {"a": 3}]),
]


def as_pandas(frame):
    return pd.DataFrame(frame.to_dict(as_series=False))


def votes(*rows):
    return pd.DataFrame(rows, columns=["task", "worker", "label"])


@pytest.mark.parametrize("values", PANDAS, ids=lambda values: str(values.dtype))
def test_pandas_values_come_back_as_they_were(values):
    frame = pd.DataFrame({name: values[at].reset_index(drop=True) for name, at in CODES.items()})
    before, fitted = frame.copy(), sbic.Aggregator().fit(frame)
    labels = fitted.labels_
    assert labels.tolist() == labels.index.tolist() == [values[1], values[0]]
    assert labels.dtype == labels.index.dtype == fitted.probas_.columns.dtype == values.dtype
    assert fitted.probas_.idxmax(axis=1).tolist() == labels.tolist()
    assert fitted.skills_.index.tolist() == values.tolist()
    assert fitted.tasks_["label"].dtype == values.dtype
    gold = pd.Series(values.array.take([2, 0]), index=labels.index)
    assert fitted.fit_predict(frame, gold).tolist() == [values[2], values[0]]
    assert fitted.labels_.dtype == values.dtype
    assert fitted.fit_predict(frame, gold.to_dict()).tolist() == gold.tolist()
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("values", POLARS, ids=lambda values: str(values.dtype))
def test_polars_values_come_back_as_they_were(values):
    frame = pl.DataFrame({name: values.gather(codes) for name, codes in CODES.items()})
    fitted, expected = sbic.Aggregator().fit(frame.lazy()), values.gather([1, 0])
    assert_frame_equal(fitted.labels_, pl.DataFrame({"task": expected, "agg_label": expected}))
    assert fitted.skills_["worker"].equals(values, check_dtypes=True)
    assert fitted.probas_.shape == (2, 3)
    gold = pl.DataFrame({"task": expected, "label": values.gather([2, 0])})
    labels = fitted.fit_predict(frame, gold)["agg_label"]
    assert labels.equals(gold["label"], check_dtypes=True)
    if not values.dtype.is_nested():
        assert fitted.fit_predict(frame, dict(gold.rows()))["agg_label"].equals(labels)


@pytest.mark.parametrize("model", ["auto", "majority", "fast", "sorted"])
def test_frames_give_what_the_command_gives(model, tmp_path):
    labels, truth = simulated(200, 4, classes=("bird", "cat", "dog"))
    labels.write_csv(tmp_path / "labels.csv")
    truth[:20].write_csv(tmp_path / "gold.csv")
    options = "--gold", "gold.csv", "--model", model, "--target", 0.8
    printed = command.table(command.sbic("aggregate", "labels.csv", *options, cwd=tmp_path).stdout)
    columns = ["task", "label", "confidence", "votes", "state"]
    fitted = sbic.Aggregator(model, target=0.8).fit(labels, truth[:20])
    assert sorted(fitted.tasks_[columns].rows()) == sorted(printed[columns].rows())
    other = sbic.Aggregator(model, target=0.8).fit(as_pandas(labels), dict(truth[:20].rows()))
    assert list(other.tasks_[columns[1:]].itertuples(name=None)) == fitted.tasks_[columns].rows()
    assert other.probas_.to_numpy().tolist() == fitted.probas_[:, 1:].to_numpy().tolist()
    assert other.probas_.max(axis=1).to_numpy() == pytest.approx(other.tasks_.confidence, abs=1e-6)
    assert other.workers_["votes"].to_dict() == dict(labels["worker"].value_counts().rows())


def test_booleans_stay_booleans_and_missing_labels_are_left_out():
    frame = votes((1, 1, True), (1, 2, None), (2, 1, False), (3, None, np.nan))
    for data in frame, frame.astype({"label": "boolean"}):
        labels = sbic.Aggregator().fit_predict(data)
        assert labels.to_dict() == {1: True, 2: False}
        assert labels.dtype == data["label"].dtype


def test_spellings_of_a_class_merge_with_a_warning_but_ids_do_not():
    frame = votes(("t", "a", "Yes"), ("t", "b", "Yes"), ("t ", "a", "yes "), ("T", "a", "no"))
    with pytest.warns(UserWarning, match="one class: 'Yes', 'yes '"):
        assert sbic.Aggregator().fit_predict(frame).to_dict() == {
            "t": "Yes",
            "t ": "Yes",
            "T": "no",
        }


def test_a_workers_last_row_counts_with_a_warning():
    with pytest.warns(UserWarning, match="1 of 2 labels gave way"):
        tasks = sbic.Aggregator().fit(votes((1, 1, "a"), (1, 1, "b"))).tasks_
    assert tasks.loc[1, ["label", "votes"]].tolist() == ["b", 1]


def test_one_class_and_no_rows_need_no_special_care():
    frame = votes((1, 1, 5), (2, 1, 5))
    assert sbic.Aggregator().fit_predict_proba(frame).to_dict() == {5: {1: 1.0, 2: 1.0}}
    assert sbic.Aggregator(classes=iter([6, 5])).fit_predict_proba(frame).columns.tolist() == [5, 6]
    for empty in frame[:0], votes(), pl.DataFrame(CODES)[:0]:
        fitted = sbic.DawidSkene().fit(empty)
        assert [len(fitted.labels_), len(fitted.probas_), len(fitted.skills_)] == [0, 0, 0]
        assert [len(fitted.errors_), len(sbic.MajorityVote().fit_predict_proba(empty))] == [0, 0]


def test_a_roster_names_workers_in_their_own_type():
    frame = votes((1, 7, "a"), (1, 8, "a"), (1, 9, "b"), (2, 7, "a"))
    tasks = sbic.Aggregator(roster=sbic.Roster(withdrawn={7, 8})).fit(frame).tasks_
    assert tasks["votes"].tolist() == [1, 0]
    assert tasks["label"].fillna("none").tolist() == ["b", "none"]
    expert = {9: {"a": {"a": 200}, "b": {"b": 200}}}
    assert sbic.Aggregator(roster=sbic.Roster(history=expert)).fit_predict(frame[1:3])[1] == "b"


@pytest.mark.parametrize(
    ("data", "gold", "options", "message"),
    [
        ([(1, 1, 1)], None, {}, "is a list, and must be a pandas or polars DataFrame"),
        (pd.DataFrame({"task": [1], "by": [1]}), None, {}, "exactly one called 'worker'"),
        (votes((1, 1, "a"), (None, 1, "b")), None, {}, "row 1, .* 'b' and no task"),
        (votes(("t", 1, "a"), ("", 1, "b")), None, {}, "row 1, .* 'b' and no task"),
        (votes((1, 1, "a")), {1: ["a"]}, {}, "each must be one plain value"),
        (votes((1, 1, "a")), ["a"], {}, "true_labels is a list, which does not say which task"),
        (votes((1, 1, "a"), ("1", 2, "b")), None, {}, "task '1' is there as values of different"),
        (votes((1, 1, ["a"])), None, {}, r"values such as \['a'\]"),
        (votes((1, 1, "c")), None, {"classes": ["a", "b"]}, "not one of: a, b.*`classes`"),
        (votes((1, 1, "a")), {2: "a"}, {}, "no gold is for a task that has votes"),
        (votes((1, 1, "a")), pd.Series(["a", "b"], [1, 1]), {}, "task '1' has the answer 'b', but"),
        (votes((1, 1, "a")), None, {"classes": "a,b"}, r"Give \['a', 'b'\]"),
        (votes((1, 1, "a")), None, {"target": 95}, "For 95%, give 0.95"),
    ],
)
def test_bad_input_is_named(data, gold, options, message):
    with pytest.raises(sbic.BadInput, match=message):
        sbic.Aggregator(**options).fit(data, gold)


def test_a_fitted_model_can_be_pickled():
    fitted = sbic.DawidSkene().fit(as_pandas(simulated(50, 3)[0]))
    copy = pickle.loads(pickle.dumps(fitted))
    for name in "labels_", "probas_", "skills_", "tasks_", "workers_", "errors_":
        assert getattr(copy, name).equals(getattr(fitted, name))


def test_misuse_is_named():
    with pytest.raises(TypeError, match="'n_iter' is not one of the options"):
        sbic.Aggregator(n_iter=5)
    with pytest.raises(AttributeError, match="Call fit first"):
        _ = sbic.Aggregator().labels_


@pytest.mark.parametrize("kind", ["category", object])
def test_a_gap_in_gold_is_no_gold(kind):
    data = pd.DataFrame({"task": ["s", "t"], "worker": "w", "label": ["a", "b"]}).astype(kind)
    found = sbic.Aggregator().fit_predict(data, {"s": None, "t": "a"})
    assert found.tolist() == ["a", "a"]
