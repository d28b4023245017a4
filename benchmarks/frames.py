"""Aggregate simulated labels beside crowd-kit: in a frame, as a whole process, and one at a time.

    python -m benchmarks.frames [--only frames processes stream]

Each figure is the best of a few runs, after one that loads the kernels, and every contender's
answers are scored against the truth. crowd-kit is the `bench` extra. It takes only pandas, so
polars is compared with its time on pandas. A ratio is crowd-kit's time over ours.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import polars as pl
from crowdkit.aggregation import DawidSkene, MajorityVote

import sbic
from tests.crowds import simulated

VOTES_PER_TASK, WORKERS = 5, 1_000
# The ratios to reach, to the majority vote and to Dawid-Skene.
TARGETS = {"auto": (1.5, 15), "fast": (5, 0)}
LEAST_ACCURACY = 0.8
SCRIPT = """
import sys
import pandas as pd
from crowdkit.aggregation import MajorityVote

MajorityVote().fit_predict(pd.read_csv(sys.argv[1])).rename("label").to_csv(sys.argv[2])
"""


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    accuracy: float

    def __str__(self):
        return f"{self.seconds:8.3f}{self.cpu_seconds:8.3f}{self.accuracy:9.1%}"


def cpu_seconds():
    return time.process_time() + sum(os.times()[2:4])


def timed(run, answers, truth, repeats):
    """Time `run`, and check the `task, label` that `answers` makes of its result."""
    times = []
    for _ in range(repeats):
        began, used = time.perf_counter(), cpu_seconds()
        result = run()
        times.append((time.perf_counter() - began, cpu_seconds() - used))
    found = dict(answers(result))
    accuracy = sum(found[task] == label for task, label in truth.iter_rows()) / len(truth)
    if accuracy < LEAST_ACCURACY:
        raise SystemExit(f"{run} was right on only {accuracy:.0%} of tasks.")
    return Timing(*map(min, zip(*times, strict=True)), accuracy)


def frames(count):
    """Yield the same votes with each kind of id: its name, the frames by library, and the truth."""
    text, truth = simulated(count // VOTES_PER_TASK, VOTES_PER_TASK, WORKERS)
    strings = pd.DataFrame(text.to_dict(as_series=False))
    yield "string", {"pandas": strings, "polars": text}, truth
    yield "object", {"pandas": strings.astype(object)}, truth
    numbers, truth = (one.select(pl.all().rank("dense").cast(pl.Int64)) for one in (text, truth))
    integers = pd.DataFrame({column.name: column.to_numpy() for column in numbers})
    yield "integer", {"pandas": integers, "polars": numbers}, truth


def fitted(model, frame, truth, repeats):
    model.fit_predict(frame[:1_000])
    answers = pl.DataFrame.iter_rows if isinstance(frame, pl.DataFrame) else pd.Series.items
    return timed(partial(model.fit_predict, frame), answers, truth, repeats)


def in_frames(count, repeats, iterations):
    """Print the table, and return the kinds of id on which `auto` lost to the majority vote."""
    print(f"{count:,} labels in a frame")
    print(f"{'ids':9}{'frame':8}{'model':23} seconds     CPU accuracy  to majority  to Dawid-Skene")
    lost = set()
    for ids, libraries, truth in frames(count):
        vote = fitted(MajorityVote(), libraries["pandas"], truth, repeats)
        skene = fitted(DawidSkene(iterations), libraries["pandas"], truth, 1)
        print(f"{ids:9}pandas  crowd-kit MajorityVote {vote}")
        print(f"{ids:9}pandas  crowd-kit DawidSkene   {skene}")
        for library, frame in libraries.items():
            for model, (to_vote, to_skene) in TARGETS.items():
                ours = fitted(sbic.Aggregator(model), frame, truth, repeats)
                first, second = vote.seconds / ours.seconds, skene.seconds / ours.seconds
                verdict = "met" if first >= to_vote and second >= to_skene else "missed"
                ratios = f"{first:12.2f}x{second:15.1f}x  {verdict}"
                print(f"{ids:9}{library:8}sbic {model:18}{ours}{ratios}", flush=True)
                if model == "auto" and ours.seconds >= vote.seconds:
                    lost.add(ids)
    return sorted(lost)


def as_processes(counts, repeats):
    """Print the time from a CSV file of labels to one of answers, imports included."""
    print(f"{'rows':>10}  {'process':23} seconds     CPU accuracy    ratio")
    with tempfile.TemporaryDirectory() as folder:
        labels, out = Path(folder, "labels.csv"), Path(folder, "out.csv")
        ours, theirs = (
            partial(subprocess.run, [sys.executable, *command], check=True, capture_output=True)
            for command in (
                ["-m", "sbic", "aggregate", labels, "--out", out],
                ["-c", SCRIPT, labels, out],
            )
        )

        def answers(_):
            rows = pl.read_csv(out, columns=["task", "label"]).iter_rows()
            out.unlink()
            return rows

        simulated(200, VOTES_PER_TASK)[0].write_csv(labels)
        answers(ours())
        for count in counts:
            workers = min(WORKERS, count // 25)
            votes, truth = simulated(count // VOTES_PER_TASK, VOTES_PER_TASK, workers)
            votes.write_csv(labels)
            peer, own = (timed(run, answers, truth, repeats) for run in (theirs, ours))
            print(f"{count:10,}  pandas and crowd-kit   {peer}")
            print(f"{count:10,}  sbic aggregate         {own}{peer.seconds / own.seconds:8.2f}x")


def one_at_a_time(count):
    """Print the mean time of `Stream.update` in each half of a run, sweeps included."""
    votes, _ = simulated(count // VOTES_PER_TASK, VOTES_PER_TASK, WORKERS)
    for model in "auto", "fast":
        stream, times = sbic.Stream(["no", "yes"], model), []
        stream.update(*votes.row(0))
        stream.refresh()
        for row in votes.rows():
            began = time.perf_counter()
            stream.update(*row)
            times.append(time.perf_counter() - began)
        micros, half = pl.Series(times) * 1e6, len(times) // 2
        print(
            f"Stream, {model}, {count:,} labels: {micros[:half].mean():.0f} µs a label in the first"
            f" half and {micros[half:].mean():.0f} in the second; median {micros.median():.0f},"
            f" longest {micros.max():,.0f}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--iterations", type=int, default=100, help="Dawid-Skene's limit")
    parser.add_argument("--streamed", type=int, default=50_000, help="labels given one at a time")
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000, 10_000_000], help="per file")
    parts = ["frames", "processes", "stream"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given, lost = parser.parse_args(), []
    warnings.filterwarnings("ignore", module="crowdkit")
    if "frames" in given.only:
        lost = in_frames(given.labels, given.repeats, given.iterations)
    if "processes" in given.only:
        as_processes(given.rows, given.repeats)
    if "stream" in given.only:
        one_at_a_time(given.streamed)
    if lost:
        raise SystemExit(f"`auto` was slower than crowd-kit's vote on ids of: {', '.join(lost)}.")


if __name__ == "__main__":
    main()
