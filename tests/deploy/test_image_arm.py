"""The image's dependencies resolve for 64-bit ARM. No ARM code is run."""

import os
import subprocess
import sys

import pytest
from dockerfile_parse import DockerfileParser

from tests.broker import ROOT

pytestmark = [pytest.mark.deploy, pytest.mark.timeout(1200)]

# Wheels for glibc 2.17 to 2.36, which is that of Debian 12.
PLATFORMS = ["manylinux2014_aarch64", *(f"manylinux_2_{minor}_aarch64" for minor in range(17, 37))]


def test_every_dependency_has_an_arm_wheel_or_builds_without_a_compiler(tmp_path):
    with (ROOT / "deploy/Dockerfile").open("rb") as file:
        steps = [step["value"] for step in DockerfileParser(fileobj=file).structure]
    (tmp_path / "constraints.txt").symlink_to(ROOT / "constraints.txt")
    # As on ARM, pip finds no wheel of Faust. As in the base image, PATH has no compiler.
    environment = os.environ | {"PIP_NO_BINARY": "faust-streaming", "PATH": str(tmp_path)}
    for step in steps:
        if "pip wheel" in step:
            command = step.replace("/usr/local/bin/python", sys.executable)
            subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=environment)

    command = [
        *(sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed"),
        *("--only-binary", ":all:", "--find-links", "wheels", "-c", "constraints.txt"),
        *(f"--platform={platform}" for platform in PLATFORMS),
        *("--python-version", "3.11", "--target", "unused", f"{ROOT}[label-studio]"),
    ]
    resolved = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)

    assert resolved.returncode == 0, resolved.stderr
    assert "faust-streaming-" in resolved.stdout.partition("Would install")[2]
    assert sum("--only-binary :all: --find-links wheels" in step for step in steps) == 1
