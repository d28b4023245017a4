"""The wheel, installed away from the checkout with the newest dependencies that it allows."""

import subprocess
import sys
from pathlib import Path

import pytest

import sbic
from tests.broker import wait_for
from tests.command import table

ROOT = Path(__file__).parents[2]


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.timeout(600)  # It installs and compiles everything while other tests run.
def test_the_wheel_runs_demo_aggregate_and_serve(deployment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "PIP_CONSTRAINT", "PYTHONPATH", "NUMBA_CACHE_DIR":
        monkeypatch.delenv(name, raising=False)
    pip, python = [sys.executable, "-m", "pip"], tmp_path / "env/bin/python"
    run(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(*pip, "--python", python, "install", "--no-compile", *Path("dist").glob("*.whl"))
    installed = Path(run(python, "-c", "import sbic; print(sbic.__file__)").strip())
    assert installed.is_relative_to(tmp_path)
    assert installed.with_name("py.typed").exists()

    command = str(python.with_name("sbic"))
    assert "Labels saved" in run(command, "demo", "--tasks", 100)
    Path("labels.csv").write_text("task,worker,label\nt1,a,yes\nt1,b,yes\nt2,a,no\n")
    answers = table(run(command, "aggregate", "labels.csv"))
    assert answers["task", "label", "votes"].rows() == [("t1", "yes", 2), ("t2", "no", 1)]

    deployment.session_seconds = 30  # A shorter one lapses on a busy machine.
    deployment.create()
    instance = deployment.start(command=[command])
    run(command, "send", "labels.csv", *deployment.options)
    client = sbic.Client(deployment.cluster.brokers, deployment.cluster.name)

    def served():
        assert instance.is_running, instance.log
        votes = {one.task: (one.label, one.votes) for one in client.consensus(follow=False)}
        return votes == {"t1": ("yes", 2), "t2": ("no", 1)}

    wait_for(served, 120, deployment.logs)
    instance.stop()
